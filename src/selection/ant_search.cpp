// Ant colony selection with local search. In each generation the ants draw subsets, the best of
// them lay pheromone, and a tabu search exchanges features of one good subset.

#include <algorithm>
#include <bit>
#include <format>

#include "core/random.hpp"
#include "selection/search.hpp"

namespace chromatex {
namespace {

/// Draws features without replacement, in proportion to their weights.
class WeightedSampler {
 public:
  explicit WeightedSampler(const std::vector<double>& weights)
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
constexpr size_t patience = 30;
/// The tabu search exchanges this many features at first, and one at the end.
constexpr size_t widest_exchange = 6;
/// A feature that the tabu search has moved stays where it is for so many generations.
constexpr size_t tenure = 6;

class AntSearch final : public Search {
 public:
  AntSearch(const SearchSpace& space, const SelectionOptions& options)
      : space_(space), options_(options) {
    state_.heuristic = state_.tabu_until = std::vector(space.features, 0.0);
    state_.pheromone.assign(space.features, 1);
    state_.best = state_.current = {0, space.forced};
  }

  bool finished() const override {
    if (state_.step != Step::draw || state_.progress.empty()) return false;
    // With only one subset to be had, one generation is enough.
    return state_.progress.size() >= static_cast<size_t>(options_.ant_rounds) || stalled() ||
           state_.best.features.size() == space_.forced.size() ||
           state_.best.features.size() == space_.features;
  }

  Round ask() const override {
    if (state_.step == Step::rate) return {Round::Move::add, {}, space_.features};
    if (state_.step == Step::drop)
      return {Round::Move::remove, state_.current.features, space_.size};
    constexpr size_t most_tabu = widest_exchange * (tenure + 1);
    if (state_.step == Step::refill)
      return {Round::Move::add, state_.current.features, most_tabu + 1};
    std::vector<double> weights(space_.features);
    std::ranges::transform(state_.pheromone, state_.heuristic, weights.begin(), std::multiplies());
    const auto proposals = [sampler = WeightedSampler(weights), this](size_t ant) {
      return [sampler = sampler,
              random = RandomStream(options_.seed, "ant", state_.progress.size(), ant)]() mutable {
        return sampler.draw(random);
      };
    };
    return {Round::Move::fill, space_.forced, elite_ants, static_cast<size_t>(options_.ants),
            proposals};
  }

  void tell(const std::vector<Outcome>& outcomes) override {
    switch (state_.step) {
      case Step::rate:
        return rate(outcomes);
      case Step::draw:
        return follow_ants(outcomes);
      case Step::drop:
        return drop(outcomes);
      case Step::refill:
        return refill(outcomes);
    }
  }

  double done() const override {
    return static_cast<double>(state_.progress.size()) / options_.ant_rounds;
  }

  Selection result() const override {
    if (state_.best.features.empty()) return {{}, stop_reason(space_, 0), {}};
    std::string reason = stop_reason(space_, state_.best.features.size());
    if (state_.best.features.size() == space_.size && state_.progress.size() > 1) {
      reason = stalled() ? std::format("the last {} of {} rounds found nothing better", patience,
                                       state_.progress.size())
                         : std::format("ran all {} rounds", state_.progress.size());
    }
    return {SubsetPath(state_.best), reason, state_.progress};
  }

  SearchState save() const override { return {state_}; }

  void restore(const SearchState& state) override {
    require_state(std::holds_alternative<AntState>(state.search), "pheromone");
    state_ = std::get<AntState>(state.search);
    const auto is_weight = [](double value) { return value >= 0 && value < 1 + tie; };
    for (const auto* values : {&state_.heuristic, &state_.pheromone, &state_.tabu_until}) {
      require_state(values->size() == space_.features &&
                        (values == &state_.tabu_until || std::ranges::all_of(*values, is_weight)),
                    "pheromone");
    }
    require_state(std::ssize(state_.progress) < options_.ant_rounds, "progress");
    require_state(space_.contains(state_.best.features) && space_.contains(state_.current.features),
                  "best");
    require_state(state_.step != Step::drop || may_drop(), "step");
    require_state(state_.step != Step::refill || state_.current.features.size() < space_.size,
                  "step");
  }

 private:
  using Step = AntState::Step;

  bool stalled() const {
    return state_.progress.size() > patience &&
           state_.progress.back() == state_.progress[state_.progress.size() - 1 - patience];
  }
  bool may_drop() const { return state_.current.features.size() > space_.forced.size(); }

  /// The heuristic is each feature's score alone.
  void rate(const std::vector<Outcome>& outcomes) {
    const double best =
        outcomes.empty() ? 0 : std::ranges::max(outcomes, {}, &Outcome::score).score;
    for (const Outcome& outcome : outcomes) {
      state_.heuristic[outcome.candidate] =
          best > 0 ? std::max(outcome.score / best, least_heuristic) : 1;
    }
    state_.step = Step::draw;
  }

  void follow_ants(std::vector<Outcome> ants) {
    std::ranges::stable_sort(ants, std::greater(), &Outcome::score);
    ants.resize(std::min(ants.size(), elite_ants));
    const Subset leader{ants.front().score, ants.front().filled};
    if (state_.progress.empty() || leader.score > state_.best.score + tie) state_.best = leader;
    if (state_.progress.empty() || leader.score > state_.current.score + tie)
      state_.current = leader;

    // The ants weigh 5, 4, 3, 2 and 1, and the best subset 6. Together they replace what
    // evaporates.
    constexpr size_t weights = (elite_ants + 1) * (elite_ants + 2) / 2;
    const auto deposit = [&](const Indices& features, size_t weight) {
      const double amount = options_.evaporation * static_cast<double>(weight) / weights;
      for (int feature : features) state_.pheromone[feature] += amount;
    };
    for (double& pheromone : state_.pheromone) pheromone *= 1 - options_.evaporation;
    for (size_t at = 0; at < ants.size(); ++at) deposit(ants[at].filled, elite_ants - at);
    deposit(state_.best.features, elite_ants + 1);
    for (double& pheromone : state_.pheromone) pheromone = std::max(pheromone, least_pheromone);

    state_.step = Step::drop;
    if (!may_drop()) end_generation();
  }

  /// The best feature to move. One that is tabu is taken only if it beats `record`, or if all are
  /// tabu.
  Outcome next_move(std::vector<Outcome> outcomes, double record) {
    const Outcome best = first_best(outcomes);
    const auto generation = static_cast<double>(state_.progress.size());
    std::erase_if(outcomes, [&](const Outcome& move) {
      return state_.tabu_until[move.candidate] > generation;
    });
    Outcome move = outcomes.empty() || best.score > record + tie ? best : first_best(outcomes);
    state_.tabu_until[move.candidate] = generation + 1 + tenure;
    return move;
  }

  /// Drops the features that are missed least: up to an eighth of those that are not forced.
  void drop(std::vector<Outcome> outcomes) {
    const size_t fewer = widest_exchange * state_.progress.size() / options_.ant_rounds;
    size_t left = std::min(widest_exchange - fewer, (outcomes.size() + 7) / 8);
    for (; left > 0; --left) {
      const int feature = next_move(outcomes, -barred).candidate;
      std::erase(state_.current.features, feature);
      std::erase_if(outcomes, [&](const Outcome& move) { return move.candidate == feature; });
    }
    state_.step = Step::refill;
  }

  void refill(const std::vector<Outcome>& outcomes) {
    if (!outcomes.empty()) {
      Outcome move = next_move(outcomes, state_.best.score);
      state_.current.features.push_back(move.candidate);
      state_.current.score = move.score;
    }
    if (outcomes.empty() || state_.current.features.size() == space_.size) end_generation();
  }

  void end_generation() {
    if (state_.current.score > state_.best.score + tie) state_.best = state_.current;
    state_.progress.push_back(state_.best.score);
    state_.step = Step::draw;
  }

  SearchSpace space_;
  SelectionOptions options_;
  AntState state_;
};

}  // namespace

std::unique_ptr<Search> ant_search(const SearchSpace& space, const SelectionOptions& options) {
  return std::make_unique<AntSearch>(space, options);
}

}  // namespace chromatex
