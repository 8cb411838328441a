#include "api/planning/altered_rows.hpp"

#include <algorithm>

#include "models/balanced_sample.hpp"

namespace chromatex {
namespace {

/// At most `count` of the rows on one side of any split, evenly over classes and groups.
Indices sample_of_side(const SplitPlan& plan, Indices Split::* side, size_t count, uint64_t seed) {
  Indices rows;
  for (const Split& split : plan.splits) rows.append_range(split.*side);
  rows = distinct(std::move(rows));
  return pick(rows, balanced_sample(pick(plan.labels, rows), pick(plan.groups, rows), count,
                                    {seed, "altered rows"}));
}

/// Each test row is extracted five more times, so fewer are taken where images are large.
size_t default_robustness_rows(const RowPlan& row_plan) {
  double pixels = 0;
  for (size_t row = 0; row < row_plan.rows(); ++row) {
    const Rectangle area = row_plan.area(row);
    pixels += double(area.width) * area.height;
  }
  return static_cast<size_t>(std::clamp(1e7 * double(row_plan.rows()) / pixels, 50.0, 1000.0));
}

}  // namespace

std::vector<AlteredRow> altered_rows_for(const RowPlan& row_plan, const SplitPlan& plan,
                                         const StudyOptions& options, bool with_robustness) {
  if (!row_plan.input().table.empty()) return {};
  const uint64_t seed = options.selection.seed;
  std::vector<AlteredRow> rows;
  for (int row : sample_of_side(plan, &Split::train, most_copied_rows, seed)) {
    for (int copy = 0; copy < options.augment.value_or(1); ++copy) {
      const uint64_t own = Fingerprint::of(row_plan.key(row), seed, copy).low;
      rows.push_back({row, {Alteration::Kind::random, own}});
      // Where classes differ by a shade of colour, validation falls back on these.
      if (!options.augment) rows.push_back({row, {Alteration::Kind::random_in_same_light, own}});
    }
  }
  const size_t tested = options.robustness.value_or(default_robustness_rows(row_plan));
  for (int row : sample_of_side(plan, &Split::test, with_robustness ? tested : 0, seed)) {
    for (const auto& [kind, name] : robustness_checks) rows.push_back({row, {kind}});
  }
  std::ranges::sort(rows);
  return rows;
}

size_t expected_altered_rows(const RowPlan& row_plan, const PlannedStudy& study) {
  if (!row_plan.input().table.empty()) return 0;
  size_t train = 0;
  size_t test = 0;
  for (const StudySize::Sides& sides : study.size.splits) {
    train += sides.train;
    test += sides.test;
  }
  const size_t tested = study.options.robustness.value_or(default_robustness_rows(row_plan));
  return study.options.augment.value_or(2) * std::min({train, row_plan.rows(), most_copied_rows}) +
         robustness_checks.size() * std::min({test, row_plan.rows(), tested});
}

AlteredStore extract_altered(Workspace& space, const std::string& name, const RowPlan& row_plan,
                             const std::vector<ColumnPart>& parts, std::vector<AlteredRow> rows) {
  if (rows.empty()) return {};
  std::ranges::sort(rows);
  rows.erase(std::ranges::unique(rows).begin(), rows.end());
  RowPlan altered = row_plan.altered(rows);
  return {std::move(rows), space.extract(name, altered, parts, {})};
}

}  // namespace chromatex
