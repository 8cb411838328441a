#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>
#include <set>

#include "report/figures/heat_map.hpp"
#include "report/sections/sections.hpp"
#include "report/tables.hpp"

namespace chromatex {
namespace {

using Confusion = Scores::Confusion;

constexpr size_t most_matrix_rows = 76;
constexpr size_t most_close_up_rows = 30;
constexpr size_t most_rows_beside_tables = 14;
constexpr size_t most_listed = 40;

// Mistakes are mostly small shares, and hits large ones, so each ramp has its own steps.
constexpr std::array<double, ramp_steps + 1> hit_bounds = {0, 25, 50, 70, 85, 95, 100};
constexpr std::array<double, ramp_steps + 1> mistake_bounds = {0, 2, 5, 10, 25, 50, 100};

HeatKey confusion_key(bool hit) {
  HeatKey key{hit ? "Right" : "Wrong", hit ? Ramp::blues : Ramp::oranges, {}};
  key.title += ", as a share of the true class";
  for (double bound : hit ? hit_bounds : mistake_bounds) {
    key.bounds.push_back(std::format("{}%", bound));
  }
  return key;
}

// All classes where their names fit, and otherwise those in the commonest confusions.
Indices classes_to_draw(size_t classes, const std::vector<Confusion>& mistakes) {
  if (classes <= most_matrix_rows) return first_indices(classes);
  std::set<int> involved;
  for (const Confusion& cell : mistakes) {
    if (involved.size() + 2 <= most_close_up_rows) involved.insert({cell.actual, cell.predicted});
  }
  for (int label = 0; involved.size() < most_close_up_rows; ++label) involved.insert(label);
  return {involved.begin(), involved.end()};
}

Markup matrix_figure(Page& page, const Result& result, const Indices& shown) {
  const std::vector<std::string> names = pick(result.classes, shown);
  const double side =
      shown.size() <= 30 ? std::clamp(360 / int(shown.size()), 22, 80) : 760 / int(shown.size());
  HeatMap map{"Confusion matrix",
              "True class",
              "Predicted class",
              names,
              names,
              side,
              side,
              {},
              {confusion_key(true), confusion_key(false)}};
  std::string csv = "label,predicted,count\n";
  for (const auto& [actual, predicted, count] : result.scores.confusion) {
    csv += csv_line(result.classes[actual], result.classes[predicted], count);
    const size_t row = std::ranges::find(shown, actual) - shown.begin();
    const size_t column = std::ranges::find(shown, predicted) - shown.begin();
    if (row == shown.size() || column == shown.size()) continue;
    const double share = 100.0 * count / result.scores.by_class[actual].test;
    const Shade shade = row == column ? Shade{Ramp::blues, step_within(hit_bounds, share)}
                                      : Shade{Ramp::oranges, step_within(mistake_bounds, share)};
    map.cells.push_back({row, column, shade, with_commas(count)});
  }
  return page.figure(
      "confusion", {draw_heat_map(map), csv},
      markup("Test {}s by class. Those on the diagonal are right.{}", unit_of(result),
             shown.size() < result.classes.size()
                 ? " Only the most confused classes are drawn; the CSV has all."
                 : ""));
}

Markup confusions_table(const Result& result, const std::vector<Confusion>& mistakes) {
  PageTable table({"True class", "Taken for", "Times"}, 2);
  for (const Confusion& cell : mistakes | std::views::take(most_listed)) {
    table.add({shortened(result.classes[cell.actual], 16),
               shortened(result.classes[cell.predicted], 16),
               markup("{} of {}", with_commas(cell.count),
                      with_commas(result.scores.by_class[cell.actual].test))});
  }
  return markup("<div><h3>Commonest confusions</h3>{}</div>", table.draw(8));
}

Markup weakest_table(const Scores& scores) {
  PageTable table({"Class", "Tested", "Precision", "Recall"}, 1);
  for (const ClassResult& row : weakest_first(scores) | std::views::take(most_listed)) {
    if (row.rate >= 1) break;
    table.add({shortened(row.name, 16), with_commas(row.test), percent(row.precision, 1),
               share_bar(row.rate, 1)});
  }
  return markup(
      "<div><h3>Weakest classes</h3>{}<small>Recall is the share of a class that was recognised; "
      "precision, the share of its predictions that were right. classes.csv has all.</small></div>",
      table.draw(8));
}

}  // namespace

void add_confusion(Page& page, const Result& result) {
  std::vector<Confusion> mistakes = result.scores.confusion;
  if (mistakes.empty()) return;
  std::erase_if(mistakes, [](const Confusion& cell) { return cell.actual == cell.predicted; });
  std::ranges::stable_sort(mistakes, std::greater(), &Confusion::count);
  size_t wrong = 0, tested = 0;
  for (const ClassResult& row : result.scores.by_class) tested += row.test;
  for (const Confusion& cell : mistakes) wrong += cell.count;

  page.heading("Which classes are confused");
  page.paragraph(markup("{} of the {} test {}s {} given the wrong class.",
                        wrong == 0 ? "None" : with_commas(wrong), with_commas(tested),
                        unit_of(result), wrong <= 1 ? "was" : "were"));
  Markup tables;
  if (wrong > 0)
    tables = markup("{}{}", confusions_table(result, mistakes), weakest_table(result.scores));
  const Markup matrix =
      matrix_figure(page, result, classes_to_draw(result.classes.size(), mistakes));
  if (result.classes.size() <= most_rows_beside_tables) {
    page.add(side_by_side(matrix, markup("<div>{}</div>", tables)));
  } else {
    page.add(markup("{}{}", side_by_side(tables), matrix));
  }
}

}  // namespace chromatex
