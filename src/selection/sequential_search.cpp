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
        state_{space.forced.empty() ? Step::add : Step::score_forced, space.forced} {}

  bool finished() const override {
    return state_.step == Step::exhausted ||
           (state_.step == Step::add && state_.subset.size() == space_.size);
  }

  Round ask() const override {
    if (state_.step == Step::score_forced) {
      return {Round::Move::fill, state_.subset, 1, 1,
              [](size_t) { return [] { return std::nullopt; }; }};
    }
    return {state_.step == Step::add ? Round::Move::add : Round::Move::remove, state_.subset};
  }

  void tell(const std::vector<Outcome>& outcomes) override {
    if (outcomes.empty()) {
      state_.step = Step::exhausted;
      return;
    }
    const Outcome& best = first_best(outcomes);
    Indices changed = state_.subset;
    if (state_.step == Step::add) changed.push_back(best.candidate);
    if (state_.step == Step::remove) std::erase(changed, best.candidate);
    const bool taken = record({best.score, changed}) || state_.step == Step::add;
    if (taken) state_.subset = changed;
    state_.step = taken && may_remove() ? Step::remove : Step::add;
  }

  double done() const override {
    return static_cast<double>(state_.path.size()) /
           static_cast<double>(space_.size - first_size_ + 1);
  }

  Selection result() const override {
    return {
        state_.path,
        stop_reason(space_, state_.step == Step::exhausted ? state_.subset.size() : space_.size),
        {}};
  }

  SearchState save() const override { return {state_}; }

  void restore(const SearchState& state) override {
    require_state(std::holds_alternative<SequentialState>(state.search), "path");
    state_ = std::get<SequentialState>(state.search);
    require_state(
        space_.contains(state_.subset) && state_.subset.size() < first_size_ + state_.path.size(),
        "subset");
    for (size_t size = first_size_; const Subset& best : state_.path.subsets()) {
      require_state(best.features.size() == size++ && space_.contains(best.features), "path");
    }
    require_state(state_.step == Step::add || may_remove(), "step");
  }

 private:
  using Step = SequentialState::Step;

  /// Forward selection has already found the best subset of one free feature, or of one in all.
  bool may_remove() const {
    return floating_ && state_.subset.size() > std::max<size_t>(space_.forced.size() + 1, 2);
  }

  /// Keeps the subset if it is the first of its size, or strictly the best.
  bool record(const Subset& subset) {
    const size_t at = subset.features.size() - first_size_;
    if (at < state_.path.size()) {
      const auto [score, features] = state_.path[at];
      // Rounding can give the same features a higher score in another order.
      if (subset.score <= score + tie || std::ranges::is_permutation(subset.features, features)) {
        return false;
      }
    }
    state_.path.set(at, subset);
    return true;
  }

  SearchSpace space_;
  bool floating_;
  size_t first_size_;  // of the path's first subset
  SequentialState state_;
};

}  // namespace

std::unique_ptr<Search> sequential_search(const SearchSpace& space, bool floating) {
  return std::make_unique<SequentialSearch>(space, floating);
}

}  // namespace chromatex
