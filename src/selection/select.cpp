// The one driver of all searches. Each rank scores its share of a round's candidates, and all ranks
// gather the scores, so that every rank's copy of the search takes the same step.

#include "selection/select.hpp"

#include <algorithm>

#include "parallel/threads.hpp"
#include "selection/search.hpp"

namespace chromatex {
namespace {

void check_selection(const SelectionProblem& problem, const SelectionOptions& options) {
  if (options.search == SearchKind::none) fail("the search 'none' selects nothing");
  if (problem.labels.size() != problem.rows.size() ||
      problem.groups.size() != problem.rows.size()) {
    fail("selection needs one label and one group for each row");
  }
  if (problem.rows.empty()) refuse("there are no training rows to select features on");
  if (problem.candidates.empty()) refuse("there are no features to select from");
}

SearchSpace search_space(const SelectionProblem& problem, const SelectionOptions& options) {
  const Indices& candidates = problem.candidates;
  SearchSpace space{
      candidates.size(), std::min<size_t>(options.max_features, candidates.size()), {}};
  for (int column : problem.forced) {
    const auto found = std::ranges::lower_bound(candidates, column);
    if (found == candidates.end() || *found != column) fail("a forced feature is not a candidate");
    const auto feature = static_cast<int>(found - candidates.begin());
    if (std::ranges::count(space.forced, feature) == 0) space.forced.push_back(feature);
  }
  if (space.forced.size() > space.size) {
    refuse("{} features are forced in, but --max-features is {}", space.forced.size(), space.size);
  }
  return space;
}

std::vector<FeatureUnit> candidate_units(const SelectionProblem& problem,
                                         const SelectionOptions& options) {
  std::vector<FeatureUnit> units =
      feature_units(problem.table.columns(), options.blocks && !is_scatter(options.criterion));
  std::erase_if(units, [&](const FeatureUnit& unit) {
    return !std::ranges::binary_search(problem.candidates, unit.column);
  });
  if (units.size() != problem.candidates.size()) fail("the candidates are not ascending features");
  return units;
}

/// The positions of the `count` best allowed scores, and of all that tie with one of them, best
/// first.
Indices best_positions(const std::vector<double>& scores, size_t count) {
  std::vector<double> best(std::min(count, scores.size()));
  std::ranges::partial_sort_copy(scores, best, std::greater());
  Indices positions = first_indices(scores.size());
  std::erase_if(positions,
                [&](int at) { return scores[at] == barred || scores[at] < best.back() - tie; });
  std::ranges::stable_sort(positions, std::greater(), [&](int at) { return scores[at]; });
  return positions;
}

class Driver {
 public:
  Driver(const Communicator& comm, const SelectionProblem& problem, const SelectionOptions& options)
      : comm_(comm),
        space_(search_space(problem, options)),
        search_(options.search == SearchKind::aco
                    ? ant_search(space_, options)
                    : sequential_search(space_, options.search == SearchKind::sffs)),
        // An ant may draw any feature.
        columns_(problem, candidate_units(problem, options), comm.share(space_.features),
                 options.search == SearchKind::aco),
        criterion_(is_scatter(options.criterion) ? scatter_criterion(columns_, options)
                                                 : neighbour_criterion(columns_, options)),
        signature_(to_field(std::vector{static_cast<size_t>(options.search),
                                        static_cast<size_t>(options.criterion), columns_.rows(),
                                        space_.features, space_.size})) {}

  void restore(const SearchState& state) {
    require_state(state.signature == signature_, "problem");
    search_->restore(state);
    const Round round = search_->ask();
    require_state(state.part < parts(round) &&
                      state.partial_scores.size() == (state.part > 0 ? candidates(round) : 0),
                  "part");
    evaluations_ = state.evaluations;
    part_ = state.part;
    partial_scores_ = state.partial_scores;
  }

  Selection run(const SearchCheckpoints& checkpoints) {
    while (!search_->finished()) {
      score_part(search_->ask());
      if (search_->finished()) break;
      comm_.on_root([&] {
        if (checkpoints.after_round)
          checkpoints.after_round(search_->done(), [&] { return save(); });
      });
    }
    Selection selection = search_->result();
    selection.evaluations = evaluations_;
    return selection;
  }

 private:
  SearchState save() const {
    return {search_->save().search, signature_, evaluations_, part_, partial_scores_};
  }

  size_t candidates(const Round& round) const {
    if (round.move == Round::Move::add) return space_.features;
    return round.move == Round::Move::fill ? round.count : round.base.size() - space_.forced.size();
  }

  size_t parts(const Round& round) const {
    return criterion_->parts(candidates(round) *
                             (round.move == Round::Move::fill ? space_.size : 1));
  }

  /// A pass over columns that overflow the cache costs little more for several features than for
  /// one. So this many runners-up, which are the likely next winners, are fetched with the winner.
  size_t lookahead() const {
    constexpr size_t cached_values = size_t{1} << 24;
    return columns_.rows() * space_.features > cached_values ? 8 : 0;
  }

  /// Scores the round's next part, and after the last one tells the search.
  void score_part(const Round& round) {
    const Part part{part_, parts(round)};
    const Range mine = comm_.share(candidates(round));
    std::vector<double> scores;
    std::vector<Indices> filled(round.move == Round::Move::fill ? mine.size() : 0);
    columns_.replicate(comm_, round.base, likely_);
    comm_.agree([&] { scores = score(round, mine, part, filled); });
    scores = comm_.all_gather(scores);
    if (part_ > 0) std::ranges::transform(scores, partial_scores_, scores.begin(), std::plus());
    part_ = (part_ + 1) % part.count;
    if (part_ > 0) {
      // A checkpoint holds only finite numbers. The last part bars the same candidates again.
      std::ranges::replace(scores, barred, 0.0);
      partial_scores_ = std::move(scores);
      return;
    }
    partial_scores_.clear();
    evaluations_ += std::ssize(scores) - std::ranges::count(scores, barred);
    if (round.move == Round::Move::add && lookahead() > 0) {
      likely_ = best_positions(scores, lookahead());
      likely_.resize(std::min(likely_.size(), lookahead()));
    }
    if (round.move == Round::Move::fill) filled = gather_subsets(filled);

    std::vector<Outcome> outcomes;
    for (int at : best_positions(scores, round.wanted)) {
      const bool removes = round.move == Round::Move::remove;
      outcomes.push_back({removes ? round.base[space_.forced.size() + at] : at, scores[at],
                          filled.empty() ? Indices() : filled[at]});
    }
    std::ranges::sort(outcomes, {}, &Outcome::candidate);
    search_->tell(outcomes);
  }

  std::vector<Indices> gather_subsets(const std::vector<Indices>& own) const {
    const Indices sizes =
        own | std::views::transform(std::ranges::size) | std::ranges::to<Indices>();
    const Indices features = comm_.all_gather(own | std::views::join | std::ranges::to<Indices>());
    std::vector<Indices> all;
    for (auto next = features.begin(); int size : comm_.all_gather(sizes)) {
      all.emplace_back(next, next + size);
      next += size;
    }
    return all;
  }

  std::vector<double> score(const Round& round, Range mine, Part part,
                            std::vector<Indices>& filled) {
    criterion_->update_replicated();
    if (round.move == Round::Move::add) return criterion_->with_each(round.base, part);
    if (round.move == Round::Move::remove) {
      const size_t forced = space_.forced.size();
      return criterion_->without_each(round.base, {forced + mine.begin, forced + mine.end}, part);
    }
    std::vector<double> scores(mine.size());
    parallel_for(mine.size(), [&](size_t at) {
      Subset subset =
          criterion_->fill(round.base, round.proposals(mine.begin + at), space_.size, part);
      scores[at] = subset.score;
      filled[at] = std::move(subset.features);
    });
    return scores;
  }

  Communicator comm_;
  SearchSpace space_;
  std::unique_ptr<Search> search_;
  TrainingColumns columns_;
  std::unique_ptr<Criterion> criterion_;
  std::vector<double> signature_;
  int64_t evaluations_ = 0;
  size_t part_ = 0;
  std::vector<double> partial_scores_;
  Indices likely_;
};

}  // namespace

Selection select_features(const Communicator& comm, const SelectionProblem& problem,
                          const SelectionOptions& options, const SearchCheckpoints& checkpoints) {
  std::optional<Driver> driver;
  comm.agree([&] {
    check_selection(problem, options);
    driver.emplace(comm, problem, options);
  });
  if (comm.any(comm.is_root() && checkpoints.resume_from.has_value())) {
    const Record state = comm.from_root([&] { return record_of(*checkpoints.resume_from); });
    comm.agree([&] { driver->restore(search_state_of(state)); });
  }
  Selection selection = driver->run(checkpoints);
  for (Subset& subset : selection.path) subset.features = pick(problem.candidates, subset.features);
  return selection;
}

}  // namespace chromatex
