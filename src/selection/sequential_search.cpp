// Sequential forward selection, and its floating form (Pudil, Novovicova and Kittler, 1994).

#include <algorithm>

#include "selection/search.hpp"

namespace chromatex {
namespace {

class SequentialSearch final : public Search {
 public:
  SequentialSearch(const SearchSpace& space, bool floating)
      : space_(space),
        floating_(floating),
        first_size_(std::max<size_t>(space.forced.size(), 1)),
        subset_(space.forced),
        step_(space.forced.empty() ? Step::add : Step::score_forced) {}

  bool finished() const override {
    return step_ == Step::exhausted || (step_ == Step::add && subset_.size() == space_.size);
  }

  Round ask() const override {
    if (step_ == Step::score_forced) {
      return {Round::Move::fill, subset_, 1, 1, [](size_t) { return [] { return std::nullopt; }; }};
    }
    return {step_ == Step::add ? Round::Move::add : Round::Move::remove, subset_};
  }

  void tell(const std::vector<Outcome>& outcomes) override {
    if (outcomes.empty()) {
      step_ = Step::exhausted;
      return;
    }
    const Outcome& best = first_best(outcomes);
    Indices changed = subset_;
    if (step_ == Step::add) changed.push_back(best.candidate);
    if (step_ == Step::remove) std::erase(changed, best.candidate);
    const bool taken = record({best.score, changed}) || step_ == Step::add;
    if (taken) subset_ = changed;
    step_ = taken && may_remove() ? Step::remove : Step::add;
  }

  double done() const override {
    return static_cast<double>(path_.size()) / static_cast<double>(space_.size - first_size_ + 1);
  }

  Selection result() const override {
    return {
        path_, stop_reason(space_, step_ == Step::exhausted ? subset_.size() : space_.size), {}};
  }

  Record save() const override {
    Record state{{"step", {static_cast<double>(step_)}}, {"subset", to_field(subset_)}};
    std::vector<double>& scores = state["scores"];
    std::vector<double>& path = state["path"];
    for (const Subset& subset : path_) {
      scores.push_back(subset.score);
      path.insert(path.end(), subset.features.begin(), subset.features.end());
    }
    return state;
  }

  void restore(const SavedState& state) override {
    step_ = static_cast<Step>(state.whole("step", static_cast<size_t>(Step::remove)));
    subset_ = state.subset("subset");
    std::span<const double> rest = state.numbers("path");
    for (double score : state.numbers("scores")) {
      const size_t size = first_size_ + path_.size();
      SavedState::require(size <= rest.size(), "path");
      path_.push_back({score, state.subset("path", rest.first(size))});
      rest = rest.subspan(size);
    }
    SavedState::require(rest.empty() && subset_.size() < first_size_ + path_.size(), "path");
    SavedState::require(step_ == Step::add || may_remove(), "step");
  }

 private:
  enum class Step { add, remove, score_forced, exhausted };

  /// Forward selection has already found the best subset of one free feature, or of one in all.
  bool may_remove() const {
    return floating_ && subset_.size() > std::max<size_t>(space_.forced.size() + 1, 2);
  }

  /// Keeps the subset if it is the first of its size, or strictly the best.
  bool record(const Subset& subset) {
    const size_t at = subset.features.size() - first_size_;
    if (at == path_.size()) {
      path_.push_back(subset);
      return true;
    }
    // Rounding can give the same features a higher score in another order.
    if (subset.score <= path_[at].score + tie ||
        std::ranges::is_permutation(subset.features, path_[at].features)) {
      return false;
    }
    path_[at] = subset;
    return true;
  }

  SearchSpace space_;
  bool floating_;
  size_t first_size_;  // of path_.front()
  Indices subset_;
  Step step_;
  std::vector<Subset> path_;
};

}  // namespace

std::unique_ptr<Search> sequential_search(const SearchSpace& space, bool floating) {
  return std::make_unique<SequentialSearch>(space, floating);
}

}  // namespace chromatex
