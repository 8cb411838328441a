// The one driver of all searches. Each rank scores its share of a round's candidates; the best are
// reduced to rank 0, which announces them, so that every rank's copy of the search takes the same
// step.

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
  for (const auto& [name, value] : {std::pair{"--max-features", options.max_features},
                                    {"--top", options.top},
                                    {"the number of ants", options.ants},
                                    {"the number of ant rounds", options.ant_rounds}}) {
    if (value < 1) refuse("{} is {}; it must be at least 1", name, value);
  }
  for (const auto& [name, value] : {std::pair{"--max-correlation", options.max_correlation},
                                    {"the evaporation", options.evaporation}}) {
    if (!(value > 0 && value <= 1))
      refuse("{} is {}; it must be above 0 and at most 1", name, value);
  }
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

bool is_scatter(CriterionKind criterion) {
  return criterion == CriterionKind::wilks || criterion == CriterionKind::trace;
}

std::vector<FeatureUnit> candidate_units(const SelectionProblem& problem,
                                         const SelectionOptions& options) {
  std::vector<FeatureUnit> units =
      feature_units(problem.table.names(), options.blocks && !is_scatter(options.criterion));
  std::erase_if(units, [&](const FeatureUnit& unit) {
    return !std::ranges::binary_search(problem.candidates, unit.column);
  });
  if (units.size() != problem.candidates.size()) fail("the candidates are not ascending features");
  return units;
}

/// The least score that is among the `wanted` best, or ties with one of them.
double cut_off(std::vector<double> scores, size_t wanted) {
  std::erase(scores, barred);
  if (scores.size() <= wanted) return std::numeric_limits<double>::lowest();
  std::partial_sort(scores.begin(), scores.begin() + wanted, scores.end(), std::greater());
  return scores[wanted - 1] - tie;
}

/// The best outcomes of a round, or of one rank's part in it.
struct Tally {
  int64_t evaluations = 0;
  std::vector<Outcome> outcomes;

  void keep_best(size_t wanted) {
    std::vector<double> scores(outcomes.size());
    std::ranges::transform(outcomes, scores.begin(), &Outcome::score);
    const double least = cut_off(std::move(scores), wanted);
    std::erase_if(outcomes, [&](const Outcome& outcome) { return outcome.score < least; });
    std::ranges::sort(outcomes, {}, &Outcome::candidate);
  }

  std::vector<double> packed() const {
    std::vector<double> words{static_cast<double>(evaluations),
                              static_cast<double>(outcomes.size())};
    for (const auto& [candidate, score, filled] : outcomes) {
      words.insert(words.end(),
                   {static_cast<double>(candidate), score, static_cast<double>(filled.size())});
      words.insert(words.end(), filled.begin(), filled.end());
    }
    return words;
  }

  /// The sum of any number of packed tallies, end to end.
  static Tally unpacked(const std::vector<double>& words) {
    Tally tally;
    for (auto word = words.begin(); word != words.end();) {
      tally.evaluations += static_cast<int64_t>(*word++);
      for (auto left = static_cast<size_t>(*word++); left > 0; --left) {
        const auto end = word + 3 + static_cast<ptrdiff_t>(word[2]);
        tally.outcomes.push_back({static_cast<int>(word[0]), word[1], {word + 3, end}});
        word = end;
      }
    }
    return tally;
  }
};

/// Rank 0's record, on every rank.
Record broadcast_record(const Team& team, const Record& record) {
  size_t fields = record.size();
  team.broadcast_bytes(&fields, sizeof fields);
  Record copy;
  for (auto field = record.begin(); fields > 0; --fields) {
    std::pair<std::string, std::vector<double>> sent;
    if (team.leads()) sent = *field++;
    team.broadcast(sent.first);
    team.broadcast(sent.second);
    copy.insert(std::move(sent));
  }
  return copy;
}

class Driver {
 public:
  Driver(const Team& team, const SelectionProblem& problem, const SelectionOptions& options)
      : team_(team),
        space_(search_space(problem, options)),
        search_(options.search == SearchKind::aco
                    ? ant_search(space_, options)
                    : sequential_search(space_, options.search == SearchKind::sffs)),
        // An ant may draw any feature.
        columns_(problem, candidate_units(problem, options), team.share(space_.features),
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
  }

  Selection run(const SearchJournal& journal) {
    while (!search_->finished()) {
      play(search_->ask());
      if (search_->finished()) break;
      team_.on_leader([&] {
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
    return state;
  }

  /// A pass over columns that overflow the cache costs little more for several features than for
  /// one, so the runners-up, who are the likely next winners, then visit with the winner.
  size_t foresight() const {
    constexpr size_t cached_values = size_t{1} << 24;
    return columns_.rows() * space_.features > cached_values ? 8 : 0;
  }

  void play(const Round& round) {
    const size_t foreseen = round.move == Round::Move::add ? foresight() : 0;
    const size_t wanted = std::max(round.wanted, foreseen);
    columns_.invite(team_, round.base, likely_);
    Tally tally;
    team_.agree([&] {
      criterion_->meet_visitors();
      tally = score_share(round, wanted);
    });
    tally = Tally::unpacked(team_.gather(tally.packed()));
    tally.keep_best(wanted);
    std::vector<double> announcement = tally.packed();
    team_.broadcast(announcement);
    tally = Tally::unpacked(announcement);

    evaluations_ += tally.evaluations;
    if (foreseen > 0) {
      std::vector<Outcome> ranked = tally.outcomes;
      std::ranges::stable_sort(ranked, std::greater(), &Outcome::score);
      likely_.resize(std::min(ranked.size(), foreseen));
      for (size_t at = 0; at < likely_.size(); ++at) likely_[at] = ranked[at].candidate;
    }
    tally.keep_best(round.wanted);
    search_->tell(tally.outcomes);
  }

  Tally score_share(const Round& round, size_t wanted) {
    Range mine = columns_.share();
    std::vector<double> scores;
    std::vector<Indices> filled;
    if (round.move == Round::Move::add) {
      scores = criterion_->with_each(round.base);
    } else if (round.move == Round::Move::remove) {
      const size_t forced = space_.forced.size();
      mine = team_.share(round.base.size() - forced);
      mine = {mine.begin + forced, mine.end + forced};
      scores = criterion_->without_each(round.base, mine);
    } else {
      mine = team_.share(round.count);
      scores.resize(mine.size());
      filled.resize(mine.size());
      parallel_for(mine.size(), [&](size_t at) {
        Subset subset = criterion_->fill(round.base, round.wishes(mine.begin + at), space_.size);
        scores[at] = subset.score;
        filled[at] = std::move(subset.features);
      });
    }
    Tally tally{std::ssize(scores) - std::ranges::count(scores, barred), {}};
    const double least = cut_off(scores, wanted);
    for (size_t at = 0; at < scores.size(); ++at) {
      if (!(scores[at] >= least)) continue;
      const auto index = static_cast<int>(mine.begin + at);
      tally.outcomes.push_back({round.move == Round::Move::remove ? round.base[index] : index,
                                scores[at], filled.empty() ? Indices() : filled[at]});
    }
    return tally;
  }

  Team team_;
  SearchSpace space_;
  std::unique_ptr<Search> search_;
  TrainingColumns columns_;
  std::unique_ptr<Criterion> criterion_;
  std::vector<double> signature_;  // keeps out the state of a plainly different search
  int64_t evaluations_ = 0;
  Indices likely_;
};

}  // namespace

Selection select_features(const Team& team, const SelectionProblem& problem,
                          const SelectionOptions& options, const SearchJournal& journal) {
  std::optional<Driver> driver;
  team.agree([&] {
    check_selection(problem, options);
    driver.emplace(team, problem, options);
  });
  if (team.any(team.leads() && journal.resume_from.has_value())) {
    const Record state = broadcast_record(team, journal.resume_from.value_or(Record()));
    team.agree([&] { driver->restore(state); });
  }
  Selection selection = driver->run(journal);
  for (Subset& subset : selection.path) subset.features = pick(problem.candidates, subset.features);
  return selection;
}

}  // namespace chromatex
