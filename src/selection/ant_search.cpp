// Ant colony selection with local search. In each generation the ants draw subsets, a climber
// exchanges features of one good subset, and the best of both lay pheromone.

#include <algorithm>
#include <bit>

#include "core/random.hpp"
#include "selection/search.hpp"

namespace chromatex {
namespace {

/// Draws features without replacement, in proportion to their weights.
class Urn {
 public:
  explicit Urn(const std::vector<double>& weights)
      : leaves_(std::bit_ceil(weights.size())), sums_(2 * leaves_) {
    std::ranges::copy(weights, &sums_[leaves_]);
    for (size_t node = leaves_ - 1; node > 0; --node) add_up(node);
  }

  std::optional<int> draw(RandomStream& random) {
    if (sums_[1] == 0) return std::nullopt;
    double point = random.uniform() * sums_[1];
    size_t node = 1;
    while (node < leaves_) {
      node *= 2;
      if (point >= sums_[node] && sums_[node + 1] > 0) point -= sums_[node++];
    }
    sums_[node] = 0;
    for (size_t above = node / 2; above > 0; above /= 2) add_up(above);
    return static_cast<int>(node - leaves_);
  }

 private:
  void add_up(size_t node) { sums_[node] = sums_[2 * node] + sums_[2 * node + 1]; }

  size_t leaves_;
  std::vector<double> sums_;  // a binary tree: node n has the children 2n and 2n + 1
};

constexpr size_t elite_ants = 5;
constexpr double least_pheromone = 0.01;
/// No feature that varies has less than this share of the best heuristic.
constexpr double least_heuristic = 1e-3;
/// The search ends after so many generations without a better subset.
constexpr size_t patience = 40;
/// The climber gives up when exchanging 1, 2, ... and this many features has failed.
constexpr size_t widest_exchange = 3;

class AntSearch final : public Search {
 public:
  AntSearch(const SearchSpace& space, const SelectionOptions& options)
      : space_(space),
        options_(options),
        heuristic_(space.features),
        pheromone_(space.features, 1) {}

  bool finished() const override {
    if (step_ != Step::draw || progress_.empty()) return false;
    return progress_.size() >= static_cast<size_t>(options_.ant_rounds) || settled() ||
           best_.features.size() == space_.forced.size() ||
           best_.features.size() == space_.features;
  }

  Round ask() const override {
    if (step_ == Step::rate) return {Round::Move::add, {}, space_.features};
    if (step_ == Step::drop) return {Round::Move::remove, trial_.features};
    if (step_ == Step::refill) return {Round::Move::add, trial_.features};
    std::vector<double> weights(space_.features);
    std::ranges::transform(pheromone_, heuristic_, weights.begin(), std::multiplies());
    const auto wishes = [urn = Urn(weights), this](size_t ant) {
      return [urn = urn, random = RandomStream(options_.seed, "ant", progress_.size(), ant)]() mutable {
        return urn.draw(random);
      };
    };
    return {Round::Move::fill, space_.forced, elite_ants, static_cast<size_t>(options_.ants), wishes};
  }

  void tell(const std::vector<Outcome>& outcomes) override {
    switch (step_) {
      case Step::rate:
        return rate(outcomes);
      case Step::draw:
        return follow_ants(outcomes);
      case Step::drop:
        return drop(first_best(outcomes));
      case Step::refill:
        return refill(outcomes);
    }
  }

  double done() const override { return static_cast<double>(progress_.size()) / options_.ant_rounds; }

  Selection result() const override {
    if (best_.features.empty()) return {{}, stop_reason(space_, 0), {}};
    std::string reason = stop_reason(space_, best_.features.size());
    if (best_.features.size() == space_.size && progress_.size() > 1) {
      reason = settled() ? fmt::format("the last {} of {} rounds found nothing better", patience,
                                       progress_.size())
                         : fmt::format("ran all {} rounds", progress_.size());
    }
    return {{best_}, reason, progress_};
  }

  Record save() const override {
    return {{"step", {static_cast<double>(step_)}},
            {"exchange", {static_cast<double>(exchange_)}},
            {"heuristic", heuristic_},
            {"pheromone", pheromone_},
            {"progress", progress_},
            {"scores", {best_.score, climber_.score, trial_.score}},
            {"best", to_field(best_.features)},
            {"climber", to_field(climber_.features)},
            {"trial", to_field(trial_.features)}};
  }

  void restore(const SavedState& state) override {
    step_ = static_cast<Step>(state.whole("step", static_cast<size_t>(Step::refill)));
    exchange_ = state.whole("exchange", widest_exchange);
    heuristic_ = state.numbers("heuristic", space_.features);
    pheromone_ = state.numbers("pheromone", space_.features);
    SavedState::require(std::ranges::min(heuristic_) >= 0, "heuristic");
    SavedState::require(std::ranges::min(pheromone_) > 0, "pheromone");
    progress_ = state.numbers("progress");
    const std::vector<double>& scores = state.numbers("scores", 3);
    best_ = {scores[0], state.subset("best")};
    climber_ = {scores[1], state.subset("climber")};
    trial_ = {scores[2], state.subset("trial")};
    SavedState::require(step_ != Step::drop || may_drop(), "step");
    SavedState::require(step_ != Step::refill || trial_.features.size() < space_.size, "step");
  }

 private:
  enum class Step { rate, draw, drop, refill };

  bool settled() const {
    return progress_.size() > patience && progress_.back() == progress_.end()[-1 - patience];
  }
  bool may_drop() const { return trial_.features.size() > space_.forced.size(); }

  /// The heuristic is each feature's score alone.
  void rate(const std::vector<Outcome>& outcomes) {
    const double best = outcomes.empty() ? 0 : first_best(outcomes).score;
    for (const Outcome& outcome : outcomes) {
      heuristic_[outcome.candidate] = best > 0 ? std::max(outcome.score / best, least_heuristic) : 1;
    }
    step_ = Step::draw;
  }

  void follow_ants(std::vector<Outcome> ants) {
    std::ranges::stable_sort(ants, std::greater(), &Outcome::score);
    ants.resize(std::min(ants.size(), elite_ants));
    const Subset leader{ants.front().score, ants.front().filled};
    if (progress_.empty() || leader.score > best_.score + tie) best_ = leader;
    if (exchange_ == 0 || leader.score > climber_.score + tie) {
      climber_ = leader;
      exchange_ = 1;
    }

    // The ants weigh 5, 4, 3, 2 and 1, and the best subset 6. Together they replace what evaporates.
    constexpr size_t weights = (elite_ants + 1) * (elite_ants + 2) / 2;
    const auto deposit = [&](const Indices& features, size_t weight) {
      const double amount = options_.evaporation * static_cast<double>(weight) / weights;
      for (int feature : features) pheromone_[feature] += amount;
    };
    for (double& pheromone : pheromone_) pheromone *= 1 - options_.evaporation;
    for (size_t at = 0; at < ants.size(); ++at) deposit(ants[at].filled, elite_ants - at);
    deposit(best_.features, elite_ants + 1);
    for (double& pheromone : pheromone_) pheromone = std::max(pheromone, least_pheromone);

    trial_ = climber_;
    step_ = Step::drop;
    if (!may_drop()) end_generation();
  }

  void drop(const Outcome& least_missed) {
    std::erase(trial_.features, least_missed.candidate);
    trial_.score = least_missed.score;
    if (trial_.features.size() + exchange_ <= climber_.features.size() || !may_drop()) {
      step_ = Step::refill;
    }
  }

  void refill(const std::vector<Outcome>& outcomes) {
    if (!outcomes.empty()) {
      const Outcome& best = first_best(outcomes);
      trial_.features.push_back(best.candidate);
      trial_.score = best.score;
    }
    if (outcomes.empty() || trial_.features.size() == space_.size) end_generation();
  }

  void end_generation() {
    if (trial_.score > climber_.score + tie) {
      climber_ = trial_;
      exchange_ = 1;
    } else {
      exchange_ = (exchange_ + 1) % (widest_exchange + 1);
    }
    if (climber_.score > best_.score + tie) best_ = climber_;
    progress_.push_back(best_.score);
    step_ = Step::draw;
  }

  SearchSpace space_;
  SelectionOptions options_;
  Step step_ = Step::rate;
  std::vector<double> heuristic_;
  std::vector<double> pheromone_;
  std::vector<double> progress_;
  Subset best_{0, space_.forced};
  Subset climber_ = best_;
  Subset trial_ = best_;  // the climber, part of the way through an exchange
  size_t exchange_ = 0;   // how many features to exchange next; 0 when the climber has given up
};

}  // namespace

std::unique_ptr<Search> ant_search(const SearchSpace& space, const SelectionOptions& options) {
  return std::make_unique<AntSearch>(space, options);
}

}  // namespace chromatex
