// The one driver of all searches. Each rank scores its share of a round's candidates; the best are
// reduced to rank 0, which announces them, so that every rank's copy of the search takes the same
// step.

#include "selection/select.hpp"

#include <algorithm>

#include "parallel/threads.hpp"
#include "selection/search.hpp"
#include "selection/tally.hpp"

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

  void restore(const Record& record) {
    const SavedState state(record, space_);
    SavedState::require(state.numbers("problem") == signature_, "problem");
    evaluations_ = static_cast<int64_t>(state.whole("evaluations", size_t{1} << 52));
    search_->restore(state);
    const Round round = search_->ask();
    part_ = state.whole("part", parts(round) - 1);
    earlier_parts_ = state.numbers("earlier_parts", part_ > 0 ? candidates(round) : 0);
  }

  Selection run(const SearchJournal& journal) {
    while (!search_->finished()) {
      play(search_->ask());
      if (search_->finished()) break;
      comm_.on_root([&] {
        if (journal.after_round) journal.after_round(search_->done(), [&] { return save(); });
      });
    }
    Selection selection = search_->result();
    selection.evaluations = evaluations_;
    return selection;
  }

 private:
  Record save() const {
    Record state = search_->save();
    state["problem"] = signature_;
    state["evaluations"] = {static_cast<double>(evaluations_)};
    state["part"] = {static_cast<double>(part_)};
    state["earlier_parts"] = earlier_parts_;
    return state;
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
  /// one, so the runners-up, who are the likely next winners, then visit with the winner.
  size_t foresight() const {
    constexpr size_t cached_values = size_t{1} << 24;
    return columns_.rows() * space_.features > cached_values ? 8 : 0;
  }

  /// Plays the round's next part.
  void play(const Round& round) {
    const Part part{part_, parts(round)};
    const Range mine = comm_.share(candidates(round));
    std::vector<double> scores;
    std::vector<Indices> filled(round.move == Round::Move::fill ? mine.size() : 0);
    columns_.invite(comm_, round.base, likely_);
    comm_.agree([&] { scores = score(round, mine, part, filled); });
    for (size_t at = 0; part_ > 0 && at < mine.size(); ++at) {
      scores[at] += earlier_parts_[mine.begin + at];
    }
    part_ = (part_ + 1) % part.count;
    if (part_ > 0) {
      // What is barred in one part is barred in the last.
      std::ranges::replace(scores, barred, 0.0);
      earlier_parts_ = comm_.all_gather(scores);
      return;
    }
    earlier_parts_.clear();

    const size_t foreseen = round.move == Round::Move::add ? foresight() : 0;
    SearchTally tally(scores, std::max(round.wanted, foreseen), [&](size_t at) {
      const size_t index = mine.begin + at;
      const int candidate = round.move == Round::Move::remove
                                ? round.base[space_.forced.size() + index]
                                : static_cast<int>(index);
      return Outcome{candidate, scores[at], filled.empty() ? Indices() : filled[at]};
    });
    tally.reduce(comm_);
    evaluations_ += tally.evaluations();
    if (foreseen > 0) likely_ = tally.leaders(foreseen);
    search_->tell(tally.best(round.wanted));
  }

  std::vector<double> score(const Round& round, Range mine, Part part,
                            std::vector<Indices>& filled) {
    criterion_->meet_visitors();
    if (round.move == Round::Move::add) return criterion_->with_each(round.base, part);
    if (round.move == Round::Move::remove) {
      const size_t forced = space_.forced.size();
      return criterion_->without_each(round.base, {forced + mine.begin, forced + mine.end}, part);
    }
    std::vector<double> scores(mine.size());
    parallel_for(mine.size(), [&](size_t at) {
      Subset subset =
          criterion_->fill(round.base, round.wishes(mine.begin + at), space_.size, part);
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
  std::vector<double> signature_;  // keeps out the state of a plainly different search
  int64_t evaluations_ = 0;
  size_t part_ = 0;                    // of the present round
  std::vector<double> earlier_parts_;  // their sum, for each of its candidates
  Indices likely_;
};

}  // namespace

Selection select_features(const Communicator& comm, const SelectionProblem& problem,
                          const SelectionOptions& options, const SearchJournal& journal) {
  std::optional<Driver> driver;
  comm.agree([&] {
    check_selection(problem, options);
    driver.emplace(comm, problem, options);
  });
  if (comm.any(comm.is_root() && journal.resume_from.has_value())) {
    const Record state = comm.from_root([&] { return *journal.resume_from; });
    comm.agree([&] { driver->restore(state); });
  }
  Selection selection = driver->run(journal);
  for (Subset& subset : selection.path) subset.features = pick(problem.candidates, subset.features);
  return selection;
}

}  // namespace chromatex
