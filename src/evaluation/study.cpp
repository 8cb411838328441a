#include "evaluation/study.hpp"

#include <algorithm>

#include "parallel/stage_timer.hpp"

namespace chromatex {
namespace {

/// Subsets are validated in one step until it takes this long.
constexpr double seconds_in_a_step = 0.5;

bool chooses_on_test_rows(const Split& split, const StudyOptions& options) {
  return options.protocol == Protocol::paper && !split.test.empty();
}

/// How many times the work on one set of training rows advances the progress bar: once for each
/// search, and once for each model.
size_t steps_in_a_fit(const StudyOptions& options) {
  return 2 * options.searches.size() - std::ranges::count(options.searches, SearchKind::none);
}

size_t steps_in(const Split& split, const StudyOptions& options) {
  return (split.fold_count + 1) * steps_in_a_fit(options) +
         chooses_on_test_rows(split, options) * options.searches.size();
}

/// Whether these folds hold so many rows that fitting the others would change no choice.
bool have_enough_held_rows(const CrossValidator& validator, std::span<const Fold> folds) {
  if (!validator.estimator.traits.gives_scores || folds.size() < 2) return false;
  std::map<int, size_t> by_class;  // for the classes of the training rows
  for (int label : validator.data.labels_of(folds[0].train)) by_class[label] = 0;
  size_t rows = 0;
  for (const Fold& fold : folds) {
    for (int label : validator.data.labels_of(fold.held)) ++by_class[label];
    rows += fold.held.size();
  }
  return rows >= 5000 && std::ranges::min(by_class | std::views::values) >= 50;
}

/// The work on one split.
class SplitRunner {
 public:
  SplitRunner(const StepRunner& runner, const CrossValidator& validator, const Split& split)
      : runner_(runner),
        validator_(validator),
        split_(split),
        screening_(screen(runner, validator, split)),
        train_(training_rows(split.train)) {
    for (; fold_count_ < split.fold_count && !have_enough_held_rows(validator, folds_);
         ++fold_count_) {
      folds_.push_back(validator.fold(training_rows(split.fold_rows(fold_count_, false)),
                                      split.fold_rows(fold_count_, true)));
    }
    if (chooses_on_test_rows(split, validator.options)) {
      folds_.push_back({train_, split.test, std::vector(split.test.size(), 1.0)});
    }
  }

  /// With `model`, also gives the model of the chosen search.
  SplitOutcome run(TrainedModel* model) const {
    SplitOutcome outcome;
    outcome.copies = screening_.copies;
    outcome.folds = fold_count_;
    const Context& context = runner_.context();
    context.progress.skip(double(split_.fold_count - fold_count_) *
                          steps_in_a_fit(validator_.options));
    // The share's memory is free again after the searches.
    for (ColumnShare share(context.comm, validator_.data.table, train_, validator_.pool.candidates,
                           context.memory);
         SearchKind search : validator_.options.searches) {
      SearchOutcome& found = outcome.searches.emplace_back();
      found.search = search;
      found.selection = select(share, train_, search, "select");
      found.choice.candidates = sizes_to_try(found.selection);
      for (const Fold& fold : std::span(folds_).first(fold_count_)) {
        found.by_fold.push_back(select(share, fold.train, search, "select_in_folds"));
      }
    }
    const std::vector<Choice> choices = validate(outcome.searches);
    for (size_t k = 0; k < choices.size(); ++k) outcome.searches[k].choice = choices[k];
    outcome.chosen = best_choice(validator_, choices);
    test(outcome, model);
    return outcome;
  }

 private:
  Indices training_rows(const Indices& rows) const {
    return validator_.data.with_copies(rows, screening_.copies);
  }

  std::vector<Hyperparameters> settings_for(const SearchOutcome& search) const {
    return validator_.settings(search.search == SearchKind::none ? screening_.family_weights
                                                                 : std::vector<double>());
  }

  Selection select(ColumnShare& share, const Indices& rows, SearchKind search,
                   const char* stage_name) const {
    const Stage stage(stage_name);
    const FeaturePool& pool = validator_.pool;
    if (search == SearchKind::none) return {SubsetPath(Subset{0, screening_.features}), "", {}, 0};
    const SplitPlan& plan = validator_.data.plan;
    SelectionOptions options = validator_.options.selection;
    options.search = search;
    options.top = plan.compared_at;
    const SelectionProblem problem{validator_.data.table,
                                   rows,
                                   validator_.data.labels_of(rows),
                                   validator_.data.groups_of(rows),
                                   pool.candidates,
                                   pool.forced};
    Selection selection = runner_.select(share, problem, options, validator_.key(rows));
    // Where no feature varies, any one of them gives the rate of chance.
    if (selection.path.empty()) selection.path.set(0, {0, {pool.candidates[0]}});
    return selection;
  }

  /// Every size where trying one is cheap, or where the papers do. Otherwise each size is three
  /// quarters of the last, or half for a model that gives scores, which is the costliest to fit.
  std::vector<Candidate> sizes_to_try(const Selection& selection) const {
    const Estimator::Traits& traits = validator_.estimator.traits;
    const bool every = validator_.options.protocol == Protocol::paper ||
                       (!traits.costly_fit && split_.train.size() <= 5000);
    std::vector<Candidate> candidates;
    size_t next = selection.path.back().features.size();
    for (const Subset& subset : selection.path.subsets() | std::views::reverse) {
      const size_t size = subset.features.size();
      if (size > next) continue;
      candidates.insert(candidates.begin(), {subset.features});
      next = every ? size - 1 : traits.gives_scores ? size / 2 : size * 3 / 4;
    }
    return candidates;
  }

  /// The steps that score a search's subsets on one fold. Many rows take several steps, so that
  /// more ranks have work, and a kill loses less.
  std::vector<Step> validation_steps(const Fold& fold, const std::vector<Indices>& subsets,
                                     const std::vector<Hyperparameters>& settings) const {
    std::vector<Step> steps;
    for (size_t next = 0; next < subsets.size();) {
      std::vector<Indices> some;
      for (double seconds = 0; next < subsets.size() && seconds < seconds_in_a_step; ++next) {
        some.push_back(subsets[next]);
        seconds += validator_.cost(fold.train.size(), subsets[next], settings).seconds;
      }
      steps.push_back(validator_.validation_step(fold, some, settings));
      steps.back().progress = double(some.size()) / subsets.size();
    }
    return steps;
  }

  /// The steps of all searches and folds run together, so that they fill the ranks.
  std::vector<Choice> validate(const std::vector<SearchOutcome>& searches) const {
    const Stage validating("validate");
    std::vector<Step> steps;
    std::vector<std::pair<size_t, size_t>> owners;  // the search and the fold of each step
    for (size_t s = 0; s < searches.size(); ++s) {
      const SearchOutcome& search = searches[s];
      for (size_t f = 0; f < folds_.size(); ++f) {
        const Selection& selection =
            f < search.by_fold.size() ? search.by_fold[f] : search.selection;
        std::vector<Indices> subsets;
        for (const Candidate& candidate : search.choice.candidates) {
          subsets.push_back(selection.path.features_up_to(candidate.features.size()));
        }
        steps.append_range(validation_steps(folds_[f], subsets, settings_for(search)));
        owners.resize(steps.size(), {s, f});
      }
    }
    const std::vector<Record> records = runner_.run(steps);
    return runner_.context().comm.from_root([&] {
      std::vector validated(searches.size(), std::vector<ValidatedFold>(folds_.size()));
      for (const auto& [record, owner] : std::views::zip(records, owners)) {
        ValidatedFold& fold = validated[owner.first][owner.second];
        fold.fold = &folds_[owner.second];
        fold.results.append_range(from_record<decltype(fold.results)>(record));
      }
      std::vector<Choice> choices;
      const bool on_test = chooses_on_test_rows(split_, validator_.options);
      for (const auto& [search, folds] : std::views::zip(searches, validated)) {
        choices.push_back(choose_settings(validator_, search.choice.candidates,
                                          settings_for(search), std::span(folds).first(fold_count_),
                                          on_test ? &folds.back() : nullptr, split_.train.size()));
      }
      return choices;
    });
  }

  void test(SplitOutcome& outcome, TrainedModel* model) const {
    const Stage testing("test");
    // Predictions name rows by their numbers, which change when an unused row is removed.
    const Fingerprint key = Fingerprint::of("test", validator_.method(), validator_.key(train_),
                                            validator_.key(split_.test), train_, split_.test);
    Indices altered;
    for (const auto& [kind, name] : robustness_checks)
      altered.append_range(validator_.data.alterations_of(split_.test, kind));
    std::vector<Step> steps;
    for (const SearchOutcome& search : outcome.searches) {
      const bool is_chosen = &search == &outcome.best();
      const Candidate& best = search.choice.best();
      TrainedModel* kept = is_chosen ? model : nullptr;
      const auto compute = [this, &best, is_chosen, kept](const Context& context) {
        if (split_.test.empty()) return to_record(TestResult());
        TrainedModel trained = validator_.train(context, train_, best);
        TestResult result = validator_.test(context, trained, split_.test);
        if (is_chosen) result.robustness = validator_.robustness(context, trained, split_.test);
        if (kept != nullptr) *kept = std::move(trained);
        return to_record(result);
      };
      steps.push_back(
          {Fingerprint::of(key, hash_of(best), validator_.key(is_chosen ? altered : Indices())),
           validator_.cost(split_.train.size(), best.features, {best.setting}), compute, 1,
           kept != nullptr});
    }
    const std::vector<Record> records = runner_.run(steps);
    runner_.context().comm.on_root([&] {
      for (size_t k = 0; k < records.size(); ++k) {
        outcome.searches[k].tested = from_record<TestResult>(records[k]);
      }
    });
  }

  const StepRunner& runner_;
  const CrossValidator& validator_;
  const Split& split_;
  const Screening screening_;
  const Indices train_;  // with the copies, if they are used
  /// The validation folds. Under the paper protocol, the test rows follow as one more.
  std::vector<Fold> folds_;
  int fold_count_ = 0;  // of validation
};

/// Without validation, a row is unfamiliar beyond the widest gap between an indexed row and its
/// nearest other.
Familiarity familiarity_within(const Context& context, const CrossValidator& validator,
                               const TrainedModel& model) {
  Familiarity familiarity{.distance = 0};
  for (const Match& match : validator.match(context, model, model.indexed, 2)) {
    const float gap = match.neighbours[std::min<size_t>(1, match.neighbours.size() - 1)].distance;
    familiarity.distance = std::max<double>(familiarity.distance, gap);
  }
  return familiarity;
}

}  // namespace

StudyOutcome run_study(const StepRunner& runner, const CrossValidator& validator, bool with_model) {
  const Context& context = runner.context();
  const SplitPlan& plan = validator.data.plan;
  const Split& last = plan.splits.back();
  const bool refits = validator.options.refit && last.train != plan.rows;
  size_t steps = 0;
  for (const Split& split : plan.splits) steps += steps_in(split, validator.options);
  context.progress.begin("selecting and evaluating", static_cast<double>(steps), "steps");
  StudyOutcome outcome;
  TrainedModel& model = outcome.model;
  for (const Split& split : plan.splits) {
    const bool keeps = with_model && !refits && &split == &last;
    outcome.splits.push_back(SplitRunner(runner, validator, split).run(keeps ? &model : nullptr));
  }
  if (with_model) {
    const Stage fitting("test");
    const Candidate& best = outcome.splits.back().best().choice.best();
    // The test gave no model if an earlier run had finished it, or if there are no test rows.
    if (!model.predictor.model) {
      const Indices rows =
          validator.data.with_copies(refits ? plan.rows : last.train, outcome.splits.back().copies);
      runner.run_with_checkpoints(
          Fingerprint::of("model", validator.method(), validator.key(rows), hash_of(best)),
          [&](const Context& step) { model = validator.train(step, rows, best); });
    }
    if (validator.options.task == Task::retrieve && model.indexed != plan.rows) {
      validator.reindex(context, model, plan.rows);
    }
    if (!best.familiarity && !plan.classes.empty()) {
      model.predictor.familiarity = familiarity_within(context, validator, model);
    }
  }
  context.progress.end();
  return outcome;
}

}  // namespace chromatex
