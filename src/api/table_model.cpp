#include "api/table_model.hpp"

#include "api/planning/row_facts.hpp"
#include "core/limits.hpp"
#include "evaluation/splits/folds.hpp"
#include "evaluation/study.hpp"

namespace chromatex {
namespace {

struct NoSteps final : StepStore {
  std::optional<Record> find(const Fingerprint&) override { return std::nullopt; }
  void put(const Fingerprint&, Record) override {}
  void erase(const Fingerprint&) override {}
  bool due() const override { return false; }
  void save_if_due() override {}
};

SplitPlan plan_for_training(const LabelledTable& table, const StudyOptions& options) {
  const size_t rows = table.labels.size();
  if (rows > limits::rows || table.features.columns().size() > limits::columns)
    refuse("a table may have {} rows and {} columns", limits::rows, limits::columns);
  SplitPlan plan;
  plan.rows = first_indices(rows);
  plan.labels = table.labels;
  for (const int label : distinct(table.labels)) plan.classes.push_back(std::to_string(label));
  if (plan.classes.size() < 2) refuse("the labels have only one class, and two are needed");

  const FeaturePool pool(table.features.columns(), options);
  const Indices columns = pool.columns_for(pool.candidates);
  std::vector<std::string> names(rows);
  std::vector<RowFacts> facts(rows);
  for (const int row : plan.rows) {
    if (!table.groups.empty()) facts[row].group = names[row] = std::to_string(table.groups[row]);
    facts[row].picture = hash_of_values(table.features.read({&row, 1}, columns).values());
  }
  plan.groups = groups_among(facts, plan.rows);
  ValidationFolds folds = deal_validation_folds(plan.labels, plan.groups, options.selection.seed);
  plan.splits.push_back({plan.rows, {}, std::move(folds.of_row), folds.count});
  plan.compared_at = options.selection.top;
  return plan;
}

}  // namespace

Selection select_from_table(const Context& context, const LabelledTable& table,
                            const StudyOptions& given) {
  const ContextScope scope(context);
  if (given.searches.size() != 1 || given.searches[0] == SearchKind::none)
    refuse("--search must be one of sfs, sffs and aco");
  const SplitPlan plan = plan_for_training(table, given);
  const FeaturePool pool(table.features.columns(), given);
  SelectionOptions options = given.selection;
  options.search = given.searches[0];
  ColumnShare share(context.comm, table.features, plan.rows, pool.candidates, context.memory);
  NoSteps store;
  context.progress.begin("selecting", 1, "steps");
  Selection selection = StepRunner(context, &store)
                            .select(share,
                                    {table.features, plan.rows, plan.labels, plan.groups,
                                     pool.candidates, pool.forced},
                                    options, {});
  context.progress.end();
  return selection;
}

TableModel fit_table(const Context& context, const LabelledTable& table,
                     const StudyOptions& given) {
  const ContextScope scope(context);
  const StudyOptions options = resolve_defaults(given, true, true);
  const SplitPlan plan = plan_for_training(table, options);
  const auto hash_of_rows = [](const Indices& rows) { return Fingerprint::of(rows); };
  NoSteps store;
  StudyOutcome outcome =
      run_study({context, &store}, {{table.features, plan, hash_of_rows}, options}, true);
  TrainedModel& trained = outcome.model;
  const SearchOutcome& best = outcome.splits[0].best();
  Model model;
  model.from_table = true;
  model.columns = pick(table.features.columns(), trained.columns);
  model.metric = options.metric;
  model.predictor = std::move(trained.predictor);
  model.classes = pick(plan.classes, trained.classes);
  for (const int row : trained.indexed) model.paths.push_back(std::to_string(row));
  model.areas = Matrix<int>(trained.indexed.size(), 4);
  model.training = {{}, Indices(plan.classes.size()), best.choice.validation};
  for (const int label : plan.labels) ++model.training.class_rows[label];
  return {std::move(model), std::move(trained.columns), best.search};
}

std::vector<Match> match_rows(const Context& context, const Model& model, Matrix<float> rows,
                              size_t depth) {
  const ContextScope scope(context);
  const Indices all = first_indices(rows.rows()), columns = first_indices(model.columns.size());
  if (rows.columns() != columns.size())
    refuse("the model takes {} features, not {}", columns.size(), rows.columns());
  const MemoryTable table(std::move(rows), {});
  return map_blocks(context.comm, all.size(), rows_in_block(columns.size()), [&](Range block) {
    const auto some = std::span(all).subspan(block.begin, block.size());
    return model.predictor.predict(table.read(some, columns), depth);
  });
}

}  // namespace chromatex
