#include <algorithm>
#include <array>
#include <cmath>
#include <format>
#include <set>

#include "core/text.hpp"
#include "report/heat_map.hpp"
#include "report/sections.hpp"

namespace chromatex {
namespace {

using Confusion = Scores::Confusion;

constexpr size_t most_matrix_rows = 250;
constexpr size_t most_labelled_rows = 76;
constexpr size_t most_close_up_rows = 24;
constexpr size_t most_rows_beside_tables = 14;
constexpr size_t most_listed = 40;

// Mistakes are mostly small shares, and hits large ones, so each ramp has its own steps.
constexpr std::array<double, ramp_steps + 1> hit_bounds = {0, 25, 50, 70, 85, 95, 100};
constexpr std::array<double, ramp_steps + 1> mistake_bounds = {0, 2, 5, 10, 25, 50, 100};

Shade confusion_shade(bool hit, double share) {
  return {hit ? Ramp::blues : Ramp::oranges,
          step_within(hit ? hit_bounds : mistake_bounds, 100 * share)};
}

HeatKey confusion_key(bool hit) {
  HeatKey key{hit ? "Right, as a share of the true class" : "Wrong, as a share of the true class",
              hit ? Ramp::blues : Ramp::oranges,
              {}};
  for (double bound : hit ? hit_bounds : mistake_bounds) {
    key.bounds.push_back(std::format("{}%", bound));
  }
  return key;
}

// The matrix of the classes `shown`, with each run of `pooled` of them as one row and column.
Figure draw_matrix(const Result& result, const std::vector<int>& shown, size_t pooled) {
  HeatMap map;
  map.title = "Confusion matrix";
  map.row_title = "True class";
  map.column_title = "Predicted class";
  std::vector<int> place(result.classes.size(), -1);
  for (size_t i = 0; i < shown.size(); ++i) {
    place[shown[i]] = int(i / pooled);
    if (i % pooled == 0) map.rows.push_back(result.classes[shown[i]]);
  }
  map.columns = map.rows;
  const size_t side = map.rows.size();
  map.cell_width = map.cell_height =
      side <= 30 ? std::clamp(360 / int(side), 22, 80) : std::floor(7600.0 / side) / 10;

  std::string csv = "label,predicted,count\n";
  std::vector<size_t> totals(side), hits(side), mistakes(side * side);
  for (const Confusion& cell : result.scores.confusion) {
    const int row = place[cell.actual], column = place[cell.predicted];
    if (row >= 0) totals[row] += cell.count;
    if (row < 0 || column < 0) continue;
    (cell.actual == cell.predicted ? hits[row] : mistakes[row * side + column]) += cell.count;
    csv += std::format("{},{},{}\n", csv_cell(result.classes[cell.actual]),
                       csv_cell(result.classes[cell.predicted]), cell.count);
  }
  for (size_t row = 0; row < side; ++row) {
    for (size_t column = 0; column < side; ++column) {
      const bool hit = row == column;
      const size_t count = hit ? hits[row] : mistakes[row * side + column];
      if (count == 0) continue;
      map.cells.push_back(
          {row, column, confusion_shade(hit, double(count) / totals[row]), with_commas(count)});
    }
  }
  map.keys = {confusion_key(true), confusion_key(false)};
  return {draw_heat_map(map), csv};
}

Markup whole_matrix(Page& page, const Subject& subject) {
  const size_t classes = subject.result.classes.size();
  std::vector<int> all(classes);
  for (size_t i = 0; i < classes; ++i) all[i] = int(i);
  const size_t pooled = (classes + most_matrix_rows - 1) / most_matrix_rows;
  Markup caption = markup(
      "Test {}s by true class (rows) and predicted class (columns). Those on "
      "the diagonal are right.",
      subject.unit());
  if (pooled > 1) {
    caption += markup(
        " Each row and column pools {} classes; mistakes within a pool are not drawn.", pooled);
  }
  if (classes > most_labelled_rows)
    caption += " Only some classes are named here; the CSV names all.";
  return page.figure("confusion", draw_matrix(subject.result, all, pooled), caption);
}

Markup close_up(Page& page, const Result& result, const std::vector<Confusion>& mistakes) {
  std::set<int> involved;
  for (const Confusion& cell : mistakes) {
    if (involved.size() + 2 > most_close_up_rows) break;
    involved.insert({cell.actual, cell.predicted});
  }
  return page.figure(
      "confusion-close-up", draw_matrix(result, {involved.begin(), involved.end()}, 1),
      markup("A close-up of the {} classes in the commonest confusions.", involved.size()));
}

Markup confusions_table(const Result& result, const std::vector<Confusion>& mistakes) {
  PageTable table({"True class", "Taken for", "Times"}, 2);
  for (size_t i = 0; i < std::min(mistakes.size(), most_listed); ++i) {
    const Confusion& cell = mistakes[i];
    table.add({shortened(result.classes[cell.actual], 16),
               shortened(result.classes[cell.predicted], 16),
               markup("{} of {}", with_commas(cell.count),
                      with_commas(result.scores.by_class[cell.actual].test))});
  }
  return markup("<div><h3>Commonest confusions</h3>{}</div>", table.draw(8));
}

Markup weakest_table(const Scores& scores) {
  PageTable table({"Class", "Tested", "Precision", "Recall"}, 1);
  const std::vector<const ClassResult*> classes = weakest_first(scores);
  size_t flawless = 0;
  for (const ClassResult* row : classes) {
    flawless += row->rate >= 1;
    if (row->rate >= 1 || table.size() == most_listed) continue;
    table.add({shortened(row->name, 16), with_commas(row->test),
               row->precision ? percent(*row->precision, 1) : markup("-"),
               share_bar(row->rate, 1)});
  }
  return markup(
      "<div><h3>Weakest classes</h3>{}<small>Recall is the share of a class that was "
      "recognised; precision, the share of its predictions that were right. {}classes.csv has "
      "all.</small></div>",
      table.draw(8),
      flawless == 0 ? Markup()
                    : markup("Recall is 100% for {} of the {}; ", with_commas(flawless),
                             counted(classes.size(), "tested class")));
}

}  // namespace

void add_confusion(Page& page, const Subject& subject) {
  const Result& result = subject.result;
  if (result.scores.confusion.empty()) return;
  std::vector<Confusion> mistakes;
  size_t wrong = 0, tested = 0;
  for (const Confusion& cell : result.scores.confusion) {
    tested += cell.count;
    if (cell.actual == cell.predicted) continue;
    mistakes.push_back(cell);
    wrong += cell.count;
  }
  std::stable_sort(mistakes.begin(), mistakes.end(),
                   [](const auto& a, const auto& b) { return a.count > b.count; });

  page.heading("Which classes are confused");
  page.paragraph(
      markup("{} of the {} {} given the wrong class.", wrong == 0 ? "None" : with_commas(wrong),
             counted(tested, std::string("test ") + subject.unit()), wrong <= 1 ? "was" : "were"));
  Markup tables;
  if (wrong > 0)
    tables = markup("{}{}", confusions_table(result, mistakes), weakest_table(result.scores));
  const Markup matrix = whole_matrix(page, subject);
  if (result.classes.size() <= most_rows_beside_tables) {
    page.add(side_by_side(markup("{}<div>{}</div>", matrix, tables)));
    return;
  }
  page.add(side_by_side(tables));
  page.add(matrix);
  if (wrong > 0 && result.classes.size() > most_labelled_rows) {
    page.add(close_up(page, result, mistakes));
  }
}

}  // namespace chromatex
