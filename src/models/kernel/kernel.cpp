// `--metric kernel`: discriminant analysis on a Gaussian kernel, through a bounded set of
// landmarks.
#include <algorithm>
#include <cmath>

#include "linalg/product.hpp"
#include "linalg/rows.hpp"
#include "models/balanced_sample.hpp"
#include "models/kernel/discriminants.hpp"
#include "models/projection.hpp"

namespace chromatex {
namespace {

/// A model on a few selected features needs fewer landmarks, and is then quick to apply.
constexpr size_t most_landmarks_when_selected = 1024;

/// For retrieval, principal axes are fitted on at most this many landmarks.
constexpr size_t most_principal_rows = 1024;

/// Selected features count as one family.
bool is_selected(const FitOptions& options) { return options.settings[0].family_weights.empty(); }

size_t landmark_limit(const FitOptions& options) {
  return is_selected(options) ? std::min(options.landmarks, most_landmarks_when_selected)
                              : options.landmarks;
}

/// Drawn evenly over classes and groups. Where all originals fit, altered copies fill the rest.
Indices draw_landmarks(const TrainingRows& train, const FitOptions& options) {
  const size_t limit = landmark_limit(options);
  const size_t originals = train.size() - train.copies;
  const size_t kept = originals <= limit ? originals : std::min<size_t>(1, limit);
  Indices positions = first_indices(kept);
  for (int drawn :
       balanced_sample(std::span(train.labels).subspan(kept), std::span(train.groups).subspan(kept),
                       limit - kept, {options.seed, "landmarks"})) {
    positions.push_back(static_cast<int>(kept) + drawn);
  }
  return positions;
}

class KernelModel final : public FittedModel {
 public:
  struct Variant {
    std::vector<double> family_weights;
    KernelDiscriminants discriminants;
  };

  /// `originals` are the training rows of the first landmarks; the others are altered copies.
  /// `principal` is set for retrieval, and gives the positions.
  KernelModel(Landmarks landmarks, Indices originals, std::vector<Variant> variants,
              std::unique_ptr<FittedModel> principal)
      : landmarks_(std::move(landmarks)),
        originals_(std::move(originals)),
        variants_(std::move(variants)),
        principal_(std::move(principal)) {}

  Indices landmarks() const override { return principal_ ? Indices() : originals_; }
  bool has_unit_length() const override { return true; }

  /// The novelty is the distance to the nearest landmark, altered copies included.
  std::vector<Embedding> embed(Matrix<float> rows, size_t neighbours) const override {
    const Embedding blank{
        .positions = principal_ ? principal_->embed(rows, 0)[0].positions : Matrix<float>(),
        .scores = {rows.rows(), variants_[0].discriminants.intercepts.size()},
        .nearest = {rows.rows(), principal_ ? 0 : std::min(neighbours, originals_.size())},
        .novelty = std::vector<float>(rows.rows())};
    std::vector embeddings(variants_.size(), blank);
    constexpr size_t block = 384;
    for (size_t top = 0; top < rows.rows(); top += block) {
      throw_if_stopped();
      const Landmarks::Distances distances =
          landmarks_.distances_from(row_range(rows, top, std::min(rows.rows(), top + block)));
      for (const auto& [variant, embedding] : std::views::zip(variants_, embeddings)) {
        embed_block(distances, variant, top, embedding);
      }
    }
    return embeddings;
  }

  Parameters save() const override {
    Parameters parameters = landmarks_.save();
    Record& numbers = parameters.numbers;
    numbers["originals"] = to_field(originals_);
    numbers["family_weights"] = variants_[0].family_weights;
    numbers["coefficients"] = to_field(variants_[0].discriminants.coefficients.values());
    numbers["intercepts"] = to_field(variants_[0].discriminants.intercepts);
    if (!principal_) return parameters;
    for (auto& [name, values] : principal_->save().numbers) numbers["pca_" + name] = values;
    return parameters;
  }

 private:
  void embed_block(const Landmarks::Distances& distances, const Variant& variant, size_t top,
                   Embedding& embedding) const {
    Matrix<double> squares = landmarks_.weighted_sum(distances, variant.family_weights);
    parallel_runs(squares.rows(), 32, [&](size_t begin, size_t end) {
      for (size_t row = begin; row < end; ++row) {
        const std::span<const double> all = squares.row(row);
        embedding.novelty[top + row] = static_cast<float>(std::sqrt(std::ranges::min(all)));
        const std::span<Neighbour> nearest = embedding.nearest.row(top + row);
        if (nearest.empty()) continue;
        keep_nearest(std::vector<float>(all.data(), all.data() + originals_.size()), nearest);
        for (Neighbour& neighbour : nearest) neighbour.distance = std::sqrt(neighbour.distance);
      }
    });
    const auto& [coefficients, intercepts] = variant.discriminants;
    const Matrix<double> scores = product(kernel_values(std::move(squares)), coefficients);
    for (size_t row = 0; row < scores.rows(); ++row) {
      for (size_t k = 0; k < scores.columns(); ++k) {
        embedding.scores(top + row, k) = static_cast<float>(scores(row, k) + intercepts[k]);
      }
    }
  }

  Landmarks landmarks_;
  Indices originals_;
  std::vector<Variant> variants_;
  std::unique_ptr<FittedModel> principal_;
};

class KernelEstimator final : public Estimator {
 public:
  KernelEstimator()
      : Estimator({.name = "kernel",
                   .shrinkages = {3e-5, 3e-6, 3e-7},
                   .needs_labels = true,
                   .costly_fit = true,
                   .gives_scores = true,
                   .novelty_allowance = 1.05}) {}

  double usual_shrinkage(size_t /*rows*/) const override { return 3e-6; }

  // Gradient features hold best on images from another source, so the first choice leans on them.
  // Without them there is no such order, and the weights only vary the width of the kernel.
  std::vector<std::vector<double>> family_weights(std::span<const Column> columns) const override {
    std::vector<bool> is_gradients;
    for (size_t first = 0; size_t size : family_sizes(columns)) {
      is_gradients.push_back(columns[first].family == "gradients");
      first += size;
    }
    const auto others = static_cast<double>(std::ranges::count(is_gradients, false));
    const bool mixed = others > 0 && std::ranges::contains(is_gradients, true);
    using Pairs = std::vector<std::pair<double, double>>;  // for gradients, and for the others
    std::vector<std::vector<double>> choices;
    for (auto [own, other] : mixed ? Pairs{{1, 0.15}, {1, 0}, {1, 0.4}, {1, 1}, {0.7, 2}}
                                   : Pairs{{1.5, 1.5}, {6, 6}, {24, 24}}) {
      std::vector<double>& weights = choices.emplace_back();
      for (bool gradients : is_gradients) weights.push_back(gradients ? own : other / others);
    }
    return choices;
  }

  std::unique_ptr<FittedModel> fit(const Context& context, const TrainingRows& train,
                                   const FitOptions& options) const override {
    const Indices positions = draw_landmarks(train, options);
    const Indices originals = train.originals_among(positions);
    Landmarks landmarks(
        context, train, positions,
        is_selected(options) ? std::vector{train.columns.size()} : family_sizes(train.columns));
    std::vector<KernelDiscriminants> fitted =
        fit_kernel_discriminants(context, train, landmarks, positions, options.settings);
    std::vector<KernelModel::Variant> variants;
    for (const auto& [setting, discriminants] : std::views::zip(options.settings, fitted)) {
      variants.push_back({setting.family_weights, std::move(discriminants)});
    }
    // In retrieval the probabilities find the class, and principal axes order its images.
    const Indices rows = pick(originals, spread_evenly(originals.size(), most_principal_rows));
    std::unique_ptr<FittedModel> principal =
        options.retrieval ? fit_principal_projection(context, train, rows, 0.5) : nullptr;
    return std::make_unique<KernelModel>(std::move(landmarks), originals, std::move(variants),
                                         std::move(principal));
  }

  std::unique_ptr<FittedModel> load(const Parameters& parameters, size_t columns) const override {
    Landmarks landmarks(parameters, columns);
    const size_t classes = std::max<size_t>(1, parameters.size_of("intercepts"));
    KernelModel::Variant variant{
        {},
        {as_matrix<float>(parameters.floats("coefficients", classes * landmarks.size(), 1e20),
                          classes),
         parameters.floats("intercepts", classes, 1e20)}};
    if (parameters.size_of("family_weights") > 0) {
      parameters.floats("family_weights", landmarks.families(), 1e6);
      for (double weight : parameters.numbers.at("family_weights")) {
        variant.family_weights.push_back(std::abs(weight));
      }
    }
    const size_t count = std::clamp<size_t>(parameters.size_of("originals"), 1, landmarks.size());
    const std::vector<float> originals = parameters.floats("originals", count, 1e9);
    Parameters principal;
    for (const auto& [name, values] : parameters.numbers) {
      if (name.starts_with("pca_")) principal.numbers[name.substr(4)] = values;
    }
    return std::make_unique<KernelModel>(
        std::move(landmarks), Indices(originals.begin(), originals.end()), std::vector{variant},
        principal.numbers.empty() ? nullptr : std::make_unique<Projection>(principal, columns));
  }

  size_t landmark_count(size_t rows, const FitOptions& options) const override {
    return std::min(rows, landmark_limit(options));
  }

  // Products of bytes are six times as fast as those of floats, and those of doubles half as fast.
  FitCost cost(double rows, double columns, const FitOptions& options) const override {
    const double size = std::min(rows, static_cast<double>(landmark_limit(options)));
    const auto settings = static_cast<double>(options.settings.size());
    const bool one_weighting =
        options.settings[0].family_weights == options.settings.back().family_weights;
    const double sums = one_weighting ? 1 : settings;
    const double multiply_adds = 1.1 * rows * size * columns / 6 +
                                 sums * rows * size * (size + 300) +
                                 settings * size * size * size / 2;
    return {multiply_adds / multiply_adds_per_second + 4e-9 * (rows + 2 * size) * columns,
            size * (columns + 8 * size * (2 * sums + 1)) + 3e4 * size +
                3 * std::min(3.2e7, 4 * rows * columns),
            rows > size};
  }
};

}  // namespace

std::unique_ptr<Estimator> kernel_estimator() { return std::make_unique<KernelEstimator>(); }

}  // namespace chromatex
