// The one driver of all searches. Each rank scores its share of a round's candidates, and all ranks
// gather the scores, so that every rank's copy of the search takes the same step.

#include "selection/select.hpp"

#include <algorithm>
#include <array>
#include <utility>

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

TrainingColumns::Hold columns_to_hold(const SelectionOptions& options) {
  using enum TrainingColumns::Hold;
  if (options.search == SearchKind::aco) return all;  // An ant may draw any feature.
  return is_scatter(options.criterion) ? none : share;
}

class Driver {
 public:
  /// Collective.
  Driver(const ColumnShare& share, const SelectionProblem& problem, const SelectionOptions& options,
         SearchSpace space, std::vector<FeatureUnit> units)
      : comm_(share.comm),
        space_(std::move(space)),
        search_(options.search == SearchKind::aco
                    ? ant_search(space_, options)
                    : sequential_search(space_, options.search == SearchKind::sffs)),
        columns_(share, problem, std::move(units), columns_to_hold(options)),
        scatter_(share, columns_, options.max_correlation, is_scatter(options.criterion)),
        criterion_(is_scatter(options.criterion)
                       ? scatter_criterion(scatter_, options)
                       : neighbour_criterion(columns_, scatter_, options)),
        likely_(lookahead() > 0 ? share.likely_winners : Indices()),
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
    return columns_.rows() * space_.features > cached_values ? 12 : 0;
  }

  /// Scores the round's next part, and after the last one tells the search.
  void score_part(const Round& round) {
    const Part part{part_, parts(round)};
    const Range mine = comm_.share(candidates(round));
    std::vector<double> scores;
    std::vector<Indices> filled(round.move == Round::Move::fill ? mine.size() : 0);
    columns_.replicate(round.base, likely_);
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
      if (!round.base.empty()) likely_.clear();
      likely_.append_range(best_positions(scores, lookahead()) | std::views::take(lookahead()));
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
    scatter_.update_replicated();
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
  Scatter scatter_;
  std::unique_ptr<Criterion> criterion_;
  Indices likely_;  // the features to fetch with the next new one
  std::vector<double> signature_;
  int64_t evaluations_ = 0;
  size_t part_ = 0;
  std::vector<double> partial_scores_;
};

}  // namespace

size_t search_bytes(const SelectionOptions& options, size_t rows, size_t columns, int ranks) {
  const size_t size = std::min<size_t>(options.max_features, columns);
  const size_t share = columns / ranks + 1;
  const std::array held{size_t{0}, share, columns};
  const size_t whole_columns = size + held[std::to_underlying(columns_to_hold(options))];
  // The scatter criteria keep four numbers for each pair of a chosen feature and one of the share.
  // The others keep a scaled copy of each column.
  if (!is_scatter(options.criterion)) return 2 * sizeof(float) * rows * whole_columns;
  return sizeof(float) * rows * whole_columns + 4 * sizeof(double) * size * share;
}

Selection select_features(ColumnShare& share, const SelectionProblem& problem,
                          const SelectionOptions& options, const SearchCheckpoints& checkpoints) {
  const Communicator& comm = share.comm;
  const size_t bytes =
      search_bytes(options, problem.rows.size(), problem.candidates.size(), comm.size());
  SearchSpace space{};
  std::vector<FeatureUnit> units;
  comm.agree([&] {
    check_selection(problem, options);
    space = search_space(problem, options);
    units = candidate_units(problem, options);
    if (bytes > share.memory()) {
      refuse(
          "this search needs {} MB on each rank, but the limit is {} MB. Raise --memory, or use "
          "--search sfs --criterion wilks with a lower --max-features, which needs the least",
          (bytes >> 20) + 1, share.memory() >> 20);
    }
  });
  share.load(bytes);
  Driver driver(share, problem, options, std::move(space), std::move(units));
  if (comm.any(comm.is_root() && checkpoints.resume_from.has_value())) {
    const Record state = comm.from_root([&] { return record_of(*checkpoints.resume_from); });
    comm.agree([&] { driver.restore(search_state_of(state)); });
  }
  Selection selection = driver.run(checkpoints);
  if (!selection.path.empty()) share.likely_winners = selection.path.back().features;
  std::vector<SubsetPath::Step> steps = selection.path.steps();
  for (SubsetPath::Step& step : steps) {
    step.removed = pick(problem.candidates, step.removed);
    step.added = pick(problem.candidates, step.added);
  }
  selection.path = SubsetPath(std::move(steps));
  return selection;
}

}  // namespace chromatex
