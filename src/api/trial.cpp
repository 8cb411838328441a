#include "api/trial.hpp"

#include <algorithm>
#include <memory>

#include "api/choose_settings.hpp"

namespace chromatex {
namespace {

constexpr size_t distances_in_a_step = 20'000'000'000;  // a few seconds of one core

bool scores_sizes_on_test(const Split& trial, const StudyOptions& options) {
  return options.protocol == Protocol::paper && !trial.test.empty();
}

Selection select_on(const StepRunner& runner, const CrossValidator& validator, const Indices& rows,
                    SearchKind search, const char* stage_name) {
  const Stage stage(stage_name);
  const FeaturePool& pool = validator.pool();
  if (search == SearchKind::none) return {{{0, pool.candidates}}, "", {}, 0};
  SelectionOptions options = validator.options().selection;
  const SplitPlan& design = validator.design();
  options.search = search;
  options.top = design.compared_at;
  const SelectionProblem problem{validator.table(),         rows,
                                 pick(design.labels, rows), pick(design.groups, rows),
                                 pool.candidates,           pool.forced};
  Selection selection = runner.select(problem, options, validator.key(rows));
  // Where nothing varies, any one feature gives the chance rate that is due.
  if (selection.path.empty()) selection.path.push_back({0, {pool.candidates[0]}});
  return selection;
}

/// Every size where trying one is cheap or the papers do; otherwise steps of about a quarter.
std::vector<Candidate> sizes_to_try(const Selection& selection, const Split& trial,
                                    const StudyOptions& options) {
  const bool learned = is_projection(*options.metric);
  const bool every =
      options.protocol == Protocol::paper || (!learned && trial.train.size() <= 5000);
  std::vector<Candidate> candidates;
  size_t next = selection.path.back().features.size();
  for (auto step = selection.path.rbegin(); step != selection.path.rend(); ++step) {
    const size_t size = step->features.size();
    if (size > next) continue;
    candidates.emplace(candidates.begin())->features = step->features;
    next = every ? size - 1 : size * 3 / 4;
  }
  return candidates;
}

/// Scores a search's subsets on held-out rows. With many rows that takes several steps, which
/// occupy more ranks, and of which a kill loses less.
std::vector<Step> validation_steps(const CrossValidator& validator, const Indices& train,
                                   const Indices& held, const Selection& selection,
                                   const std::vector<Candidate>& candidates) {
  const Grid& grid = validator.grid();
  const size_t run =
      1 + distances_in_a_step / (train.size() * held.size() * grid.shrinkages.size());
  const Fingerprint key = Fingerprint::of("validation", validator.method(), validator.key(train),
                                          validator.key(held), grid.shrinkages, grid.neighbours);
  const auto rows = std::make_shared<const std::pair<Indices, Indices>>(train, held);
  std::vector<Step> steps;
  for (size_t first = 0; first < candidates.size(); first += run) {
    std::vector<Indices> subsets;
    for (size_t k = first; k < std::min(first + run, candidates.size()); ++k) {
      subsets.push_back(subset_near(selection, candidates[k].features.size()));
    }
    steps.push_back({Fingerprint::of(key, subsets),
                     (train.size() + held.size()) * subsets.back().size(),
                     [&validator, rows, subsets] {
                       return validator.validate(rows->first, rows->second, subsets);
                     },
                     static_cast<double>(subsets.size()) / candidates.size()});
  }
  return steps;
}

/// Runs all steps together, and gives every rank each list's records, joined end to end.
std::vector<Record> run_joined(const StepRunner& runner,
                               const std::vector<std::vector<Step>>& lists) {
  const Stage validating("validate");
  std::vector<Step> steps;
  for (const std::vector<Step>& list : lists) steps.insert(steps.end(), list.begin(), list.end());
  const std::vector<Record> records = runner.run(steps);
  return runner.comm().from_root([&] {
    std::vector<Record> joined(lists.size());
    for (size_t list = 0, next = 0; list < lists.size(); ++list) {
      for (const size_t end = next + lists[list].size(); next < end; ++next) {
        for (const auto& [name, field] : records[next]) {
          joined[list][name].insert(joined[list][name].end(), field.begin(), field.end());
        }
      }
    }
    return joined;
  });
}

}  // namespace

const Indices& subset_near(const Selection& selection, size_t size) {
  const auto above = std::find_if(selection.path.begin() + 1, selection.path.end(),
                                  [&](const Subset& step) { return step.features.size() > size; });
  return std::prev(above)->features;
}

Step test_step(const CrossValidator& validator, const Indices& train, const Indices& test,
               const Candidate& candidate, bool keep_metric) {
  return {
      Fingerprint::of("test", validator.method(), validator.key(train), validator.key(test),
                      candidate.features, candidate.shrinkage, candidate.neighbours, keep_metric),
      (train.size() + test.size()) * candidate.features.size(), [&, train, test, keep_metric] {
        return validator.test(train, test, candidate.features, candidate.shrinkage,
                              candidate.neighbours, keep_metric);
      }};
}

size_t steps_in(const Split& trial, const StudyOptions& options) {
  const size_t searches = std::count_if(options.searches.begin(), options.searches.end(),
                                        [](SearchKind kind) { return kind != SearchKind::none; });
  const size_t fits = trial.fold_count + 1;
  return searches * fits + options.searches.size() * (fits + scores_sizes_on_test(trial, options));
}

TrialOutcome run_trial(const StepRunner& runner, const CrossValidator& validator,
                       const Split& trial, bool keep_metrics) {
  const StudyOptions& options = validator.options();
  const bool on_test = scores_sizes_on_test(trial, options);
  TrialOutcome outcome;
  std::vector<std::vector<Step>> validations;
  for (SearchKind search : options.searches) {
    Run& run = outcome.runs.emplace_back();
    run.search = search;
    run.selection = select_on(runner, validator, trial.train, search, "select");
    run.candidates = sizes_to_try(run.selection, trial, options);
    for (int fold = 0; fold < trial.fold_count; ++fold) {
      const Indices train = trial.fold_rows(fold, false);
      run.by_fold.push_back(select_on(runner, validator, train, search, "select_in_folds"));
      validations.push_back(validation_steps(validator, train, trial.fold_rows(fold, true),
                                             run.by_fold.back(), run.candidates));
    }
    if (on_test) {
      validations.push_back(
          validation_steps(validator, trial.train, trial.test, run.selection, run.candidates));
    }
  }
  std::vector<Record> records = run_joined(runner, validations);

  const Stage testing("test");
  std::vector<Step> steps;
  const Record* next = records.data();
  for (Run& run : outcome.runs) {
    choose_settings(run, validator, trial, {next, size_t(trial.fold_count)},
                    on_test ? next + trial.fold_count : nullptr);
    next += trial.fold_count + on_test;
    steps.push_back(test_step(validator, trial.train, trial.test, run.best(), keep_metrics));
  }
  records = runner.run(steps);
  for (size_t k = 0; k < records.size(); ++k) outcome.runs[k].tested = std::move(records[k]);
  outcome.chosen = best_run(outcome.runs);
  return outcome;
}

}  // namespace chromatex
