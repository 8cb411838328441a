// Wilks' and the trace criterion. Adding a feature changes either by a function of what is left of
// its total and within-class scatter, given the subset; those residuals follow from two triangular
// factors that grow by a row for each feature.

#include <algorithm>
#include <cmath>

#include "parallel/threads.hpp"
#include "selection/criteria/criterion.hpp"
#include "selection/criteria/scatter.hpp"

namespace chromatex {
namespace {

/// A candidate must keep this share of its total scatter, given the subset.
constexpr double singular = 1e-8;
/// Added to the within-class scatter, so that a perfect separator has a finite score.
constexpr double ridge = 1e-10;

double scatter_gain(bool trace, double rest_total, double rest_within) {
  return trace ? 1 - rest_within / rest_total : std::log(rest_total / std::max(rest_within, ridge));
}

double dot(const std::vector<double>& shorter, const std::vector<double>& other) {
  return std::transform_reduce(shorter.begin(), shorter.end(), other.begin(), 0.0);
}

/// A subset with the factors of its own scatter matrices.
class FactoredSubset {
 public:
  FactoredSubset(const Scatter& scatter, bool trace) : scatter_(scatter), trace_(trace) {}

  const Indices& features() const { return features_; }
  const Pivot& pivot(size_t position) const { return pivots_[position]; }
  double score() const { return scores_.back(); }

  /// Makes this the subset `base`, and reuses the factors of the features that both start with.
  void assign(const Indices& base) {
    const size_t kept = std::ranges::mismatch(features_, base).in1 - features_.begin();
    features_.resize(kept);
    pivots_.resize(kept);
    scores_.resize(kept + 1);
    for (int feature : std::span(base).subspan(kept)) {
      // The margin covers rounding in a feature that was allowed. A forced feature below it
      // tells nothing new: it stays in the subset, with a pivot of zeros.
      if (add_if_above(singular / 2, feature)) continue;
      const std::vector<double> zeros(features_.size());
      add(feature, {zeros, zeros, std::vector<double>(trace_ ? zeros.size() + 1 : 0)}, 0);
    }
  }

  /// Adds the feature if it keeps more than `least` of its total scatter.
  bool add_if_above(double least, int feature) {
    auto [total, within] = scatter_.row_over(feature, features_);
    for (size_t at = 0; at < pivots_.size(); ++at) {
      total[at] = (total[at] - dot(pivots_[at].total, total)) * pivots_[at].total_scale;
      within[at] = (within[at] - dot(pivots_[at].within, within)) * pivots_[at].within_scale;
    }
    const double rest_total = (scatter_.varies(feature) ? 1 : 0) - dot(total, total);
    if (rest_total <= least) return false;

    Pivot pivot{total, trace_ ? total : within, {}, 1 / std::sqrt(rest_total)};
    double rest_within = scatter_.within(feature) + ridge;
    if (trace_) {
      pivot.whitened = whitened_times(total);
      rest_within += dot(total, pivot.whitened) - 2 * dot(total, within);
      for (size_t at = 0; at < within.size(); ++at) {
        pivot.whitened[at] = (within[at] - pivot.whitened[at]) * pivot.total_scale;
      }
      pivot.whitened.push_back(rest_within / rest_total);
      pivot.within_scale = pivot.total_scale;
    } else {
      rest_within -= dot(within, within);
      pivot.within_scale = 1 / std::sqrt(std::max(rest_within, ridge));
    }
    add(feature, std::move(pivot), scatter_gain(trace_, rest_total, rest_within));
    return true;
  }

 private:
  void add(int feature, Pivot pivot, double gain) {
    features_.push_back(feature);
    pivots_.push_back(std::move(pivot));
    scores_.push_back(score() + gain);
  }

  /// The pivots hold the lower triangle of the symmetric whitened matrix.
  std::vector<double> whitened_times(const std::vector<double>& vector) const {
    std::vector<double> product(vector.size());
    for (size_t row = 0; row < vector.size(); ++row) {
      const std::vector<double>& whitened = pivots_[row].whitened;
      product[row] = dot(whitened, vector);
      for (size_t at = 0; at < row; ++at) product[at] += whitened[at] * vector[row];
    }
    return product;
  }

  const Scatter& scatter_;
  bool trace_;
  Indices features_;
  std::vector<Pivot> pivots_;
  std::vector<double> scores_{0};  // of the first 0, 1, 2, ... features
};

/// The panels of an elimination, with room for a number of steps.
class Panels {
 public:
  Panels(size_t targets, size_t steps)
      : steps_(steps),
        values_(aligned_array<double>(round_up(targets, panel_width) * 2 * (steps + 1))) {}

  size_t steps() const { return steps_; }
  double* panel_of(size_t target) {
    return values_.get() + target / panel_width * panel_width * 2 * (steps_ + 1);
  }
  double& rest_total(size_t target) { return panel_of(target)[target % panel_width]; }
  double& rest_within(size_t target) {
    return panel_of(target)[panel_width + target % panel_width];
  }

 private:
  size_t steps_;
  Aligned<double> values_;
};

class ScatterCriterion final : public Criterion {
 public:
  ScatterCriterion(const Scatter& scatter, const SelectionOptions& options)
      : share_(scatter.share()),
        trace_(options.criterion == CriterionKind::trace),
        scatter_(scatter),
        subset_(scatter_, trace_),
        panels_(share_.size(), 64) {}

  size_t parts(size_t /*features*/) const override { return 1; }

  std::vector<double> with_each(const Indices& base, Part /*part*/) override {
    subset_.assign(base);
    if (base.size() > panels_.steps()) {
      panels_ = Panels(share_.size(), 2 * base.size());
      eliminated_.clear();
    }
    // Starting again after a removal makes the bits independent of the way to this subset.
    if (std::ranges::mismatch(eliminated_, base).in1 != eliminated_.end()) eliminated_.clear();
    std::vector<EliminationStep> steps;
    for (int feature : base) {
      const ScatterRow& row = scatter_.row_over_share(feature);
      steps.push_back({&subset_.pivot(steps.size()), row.total.data(), row.within.data()});
    }

    const std::vector<char> allowed = scatter_.allowed_with(base);
    std::vector<double> scores(share_.size(), barred);
    parallel_runs(share_.size(), 8 * panel_width, [&](size_t begin, size_t end) {
      for (size_t at = begin; at < end; ++at) {
        if (at % panel_width == 0) {
          if (eliminated_.empty()) start_panel(at);
          eliminate(steps, eliminated_.size(), at, panels_.panel_of(at));
        }
        if (allowed[at] == 0 || panels_.rest_total(at) <= singular) continue;
        scores[at] =
            subset_.score() + scatter_gain(trace_, panels_.rest_total(at), panels_.rest_within(at));
      }
    });
    eliminated_ = base;
    return scores;
  }

  // Eliminating the unit vector of feature i from residuals of 0 leaves -inverse(T)[i][i] and
  // -inverse(W)[i][i], the reciprocals of its residuals given all the others. For the trace
  // criterion, rows of zeros leave the within-class scatter along row i of inverse(T).
  std::vector<double> without_each(const Indices& base, Range positions, Part /*part*/) override {
    subset_.assign(base);
    const size_t width = round_up(base.size(), panel_width);
    std::vector<double> impulse(2 * width + 1);
    impulse[width] = 1;
    std::vector<EliminationStep> steps;
    for (size_t at = 0; at < base.size(); ++at) {
      const double* unit = &impulse[width - at];
      steps.push_back({&subset_.pivot(at), unit, trace_ ? impulse.data() : unit});
    }
    Panels inverse(width, base.size());
    for (size_t at = 0; at < width; at += panel_width) {
      std::fill_n(inverse.panel_of(at), 2 * panel_width, 0.0);
      eliminate(steps, 0, at, inverse.panel_of(at));
    }
    std::vector<double> scores;
    for (size_t at = positions.begin; at < positions.end; ++at) {
      const double total = -inverse.rest_total(at);
      const double within = inverse.rest_within(at);
      const double loss = trace_ ? 1 - within / total : std::log(-within / total);
      scores.push_back(subset_.score() - (total > 0 ? loss : 0));
    }
    return scores;
  }

  Subset fill(const Indices& base, const Proposals& proposals, size_t size,
              Part /*part*/) const override {
    FactoredSubset subset(scatter_, trace_);
    subset.assign(base);
    while (subset.features().size() < size) {
      const std::optional<int> proposal = proposals();
      if (!proposal) break;
      if (scatter_.allowed_with(subset.features(), *proposal))
        subset.add_if_above(singular, *proposal);
    }
    return {subset.score(), subset.features()};
  }

 private:
  void start_panel(size_t first) {
    for (size_t at = first; at < first + panel_width; ++at) {
      panels_.rest_total(at) = 1;
      panels_.rest_within(at) =
          at < share_.size() ? scatter_.within(static_cast<int>(share_.begin + at)) + ridge : 0;
    }
  }

  Range share_;
  bool trace_;
  const Scatter& scatter_;
  FactoredSubset subset_;
  Panels panels_;       // of the share
  Indices eliminated_;  // the features whose steps `panels_` holds
};

}  // namespace

std::unique_ptr<Criterion> scatter_criterion(const Scatter& scatter,
                                             const SelectionOptions& options) {
  return std::make_unique<ScatterCriterion>(scatter, options);
}

}  // namespace chromatex
