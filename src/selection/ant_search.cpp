// Ant colony selection with local search. In each generation the ants draw subsets, the best of
// them lay pheromone, and a climber (a tabu search) exchanges features of one good subset.

#include <algorithm>
#include <bit>
#include <format>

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
constexpr size_t patience = 30;
/// The climber exchanges this many features at first, and one at the end.
constexpr size_t widest_exchange = 6;
/// A feature that the climber has moved stays where it is for so many generations.
constexpr size_t tenure = 6;

class AntSearch final : public Search {
 public:
  AntSearch(const SearchSpace& space, const SelectionOptions& options)
      : space_(space),
        options_(options),
        heuristic_(space.features),
        pheromone_(space.features, 1),
        free_from_(space.features) {}

  bool finished() const override {
    if (step_ != Step::draw || progress_.empty()) return false;
    // With only one subset to be had, one generation is enough.
    return progress_.size() >= static_cast<size_t>(options_.ant_rounds) || settled() ||
           best_.features.size() == space_.forced.size() ||
           best_.features.size() == space_.features;
  }

  Round ask() const override {
    if (step_ == Step::rate) return {Round::Move::add, {}, space_.features};
    if (step_ == Step::drop) return {Round::Move::remove, climber_.features, space_.size};
    constexpr size_t most_resting = widest_exchange * (tenure + 1);
    if (step_ == Step::refill) return {Round::Move::add, climber_.features, most_resting + 1};
    std::vector<double> weights(space_.features);
    std::ranges::transform(pheromone_, heuristic_, weights.begin(), std::multiplies());
    const auto wishes = [urn = Urn(weights), this](size_t ant) {
      return [urn = urn, random = RandomStream(options_.seed, "ant", progress_.size(),
                                               ant)]() mutable { return urn.draw(random); };
    };
    return {Round::Move::fill, space_.forced, elite_ants, static_cast<size_t>(options_.ants),
            wishes};
  }

  void tell(const std::vector<Outcome>& outcomes) override {
    switch (step_) {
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
    return static_cast<double>(progress_.size()) / options_.ant_rounds;
  }

  Selection result() const override {
    if (best_.features.empty()) return {{}, stop_reason(space_, 0), {}};
    std::string reason = stop_reason(space_, best_.features.size());
    if (best_.features.size() == space_.size && progress_.size() > 1) {
      reason = settled() ? std::format("the last {} of {} rounds found nothing better", patience,
                                       progress_.size())
                         : std::format("ran all {} rounds", progress_.size());
    }
    return {{best_}, reason, progress_};
  }

  Record save() const override {
    return {{"step", {static_cast<double>(step_)}},
            {"free_from", free_from_},
            {"heuristic", heuristic_},
            {"pheromone", pheromone_},
            {"progress", progress_},
            {"scores", {best_.score, climber_.score}},
            {"best", to_field(best_.features)},
            {"climber", to_field(climber_.features)}};
  }

  void restore(const SavedState& state) override {
    step_ = static_cast<Step>(state.whole("step", static_cast<size_t>(Step::refill)));
    free_from_ = state.numbers("free_from", space_.features);
    heuristic_ = state.numbers("heuristic", space_.features);
    pheromone_ = state.numbers("pheromone", space_.features);
    progress_ = state.numbers("progress");
    for (const auto& [name, values] :
         {std::pair{"heuristic", &heuristic_}, {"pheromone", &pheromone_}}) {
      const auto [least, most] = std::ranges::minmax(*values);
      SavedState::require(least >= 0 && most < 1 + tie, name);
    }
    SavedState::require(progress_.size() < static_cast<size_t>(options_.ant_rounds), "progress");
    const std::vector<double>& scores = state.numbers("scores", 2);
    best_ = {scores[0], state.subset("best")};
    climber_ = {scores[1], state.subset("climber")};
    SavedState::require(step_ != Step::drop || may_drop(), "step");
    SavedState::require(step_ != Step::refill || climber_.features.size() < space_.size, "step");
  }

 private:
  enum class Step { rate, draw, drop, refill };

  bool settled() const {
    return progress_.size() > patience &&
           progress_.back() == progress_[progress_.size() - 1 - patience];
  }
  bool may_drop() const { return climber_.features.size() > space_.forced.size(); }

  /// The heuristic is each feature's score alone.
  void rate(const std::vector<Outcome>& outcomes) {
    const double best =
        outcomes.empty() ? 0 : std::ranges::max(outcomes, {}, &Outcome::score).score;
    for (const Outcome& outcome : outcomes) {
      heuristic_[outcome.candidate] =
          best > 0 ? std::max(outcome.score / best, least_heuristic) : 1;
    }
    step_ = Step::draw;
  }

  void follow_ants(std::vector<Outcome> ants) {
    std::ranges::stable_sort(ants, std::greater(), &Outcome::score);
    ants.resize(std::min(ants.size(), elite_ants));
    const Subset leader{ants.front().score, ants.front().filled};
    if (progress_.empty() || leader.score > best_.score + tie) best_ = leader;
    if (progress_.empty() || leader.score > climber_.score + tie) climber_ = leader;

    // The ants weigh 5, 4, 3, 2 and 1, and the best subset 6. Together they replace what
    // evaporates.
    constexpr size_t weights = (elite_ants + 1) * (elite_ants + 2) / 2;
    const auto deposit = [&](const Indices& features, size_t weight) {
      const double amount = options_.evaporation * static_cast<double>(weight) / weights;
      for (int feature : features) pheromone_[feature] += amount;
    };
    for (double& pheromone : pheromone_) pheromone *= 1 - options_.evaporation;
    for (size_t at = 0; at < ants.size(); ++at) deposit(ants[at].filled, elite_ants - at);
    deposit(best_.features, elite_ants + 1);
    for (double& pheromone : pheromone_) pheromone = std::max(pheromone, least_pheromone);

    step_ = Step::drop;
    if (!may_drop()) end_generation();
  }

  /// The best feature to move. One that is resting is taken only for a record, or for want of
  /// others.
  Outcome next_move(std::vector<Outcome> outcomes, double record) {
    const Outcome best = first_best(outcomes);
    const auto generation = static_cast<double>(progress_.size());
    std::erase_if(outcomes,
                  [&](const Outcome& move) { return free_from_[move.candidate] > generation; });
    Outcome move = outcomes.empty() || best.score > record + tie ? best : first_best(outcomes);
    free_from_[move.candidate] = generation + 1 + tenure;
    return move;
  }

  /// Drops the features that are missed least: up to an eighth of those that are not forced.
  void drop(std::vector<Outcome> outcomes) {
    const size_t fewer = widest_exchange * progress_.size() / options_.ant_rounds;
    size_t left = std::min(widest_exchange - fewer, (outcomes.size() + 7) / 8);
    for (; left > 0; --left) {
      const int feature = next_move(outcomes, -barred).candidate;
      std::erase(climber_.features, feature);
      std::erase_if(outcomes, [&](const Outcome& move) { return move.candidate == feature; });
    }
    step_ = Step::refill;
  }

  void refill(const std::vector<Outcome>& outcomes) {
    if (!outcomes.empty()) {
      Outcome move = next_move(outcomes, best_.score);
      climber_.features.push_back(move.candidate);
      climber_.score = move.score;
    }
    if (outcomes.empty() || climber_.features.size() == space_.size) end_generation();
  }

  void end_generation() {
    if (climber_.score > best_.score + tie) best_ = climber_;
    progress_.push_back(best_.score);
    step_ = Step::draw;
  }

  SearchSpace space_;
  SelectionOptions options_;
  Step step_ = Step::rate;
  std::vector<double> heuristic_;
  std::vector<double> pheromone_;
  std::vector<double> free_from_;  // the generation from which the climber may move a feature
  std::vector<double> progress_;
  Subset best_{0, space_.forced};
  Subset climber_ = best_;
};

}  // namespace

std::unique_ptr<Search> ant_search(const SearchSpace& space, const SelectionOptions& options) {
  return std::make_unique<AntSearch>(space, options);
}

}  // namespace chromatex
