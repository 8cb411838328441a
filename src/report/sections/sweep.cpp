#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

#include "report/figures/charts.hpp"
#include "report/figures/heat_map.hpp"
#include "report/sections/sections.hpp"
#include "report/tables.hpp"

namespace chromatex {
namespace {

std::string option_title(const std::string& option) {
  return option == "spaces" ? "Colour space" : option == "levels" ? "Levels" : option;
}

void add_sweep_headline(Page& page, const SweepResult& sweep) {
  const SweepCell& best = sweep.cells.front();
  Markup settings;
  for (const auto& [option, value] : std::views::zip(sweep.varied, best.values)) {
    settings += markup("{} <b>{}</b>, ", option.first, shortened(value));
  }
  page.headline(best.rate, "test " + rate_words(sweep.task, sweep.top), best.interval, "");
  page.paragraph(markup("That is for {}which ranks first of {}, {}.", settings,
                        counted(sweep.cells.size(), "combination"),
                        best.validation ? markup("with {} in validation", percent(best.validation))
                                        : "though none could be validated"));
  const bool held_out = sweep.protocol == Protocol::honest && !sweep.ranked_on_test_rows;
  page.add(markup(
      R"(<div class="note"><p><b>Ranked by validation, never by test.</b> Validation is )"
      "cross-validation on the training set alone. Another combination may have a higher test "
      "rate, but to pick it for that would flatter it.{}</p></div>",
      held_out ? " The test set was held out from every model, and from the ranking." : ""));
}

// The best `most` values of an option, in the user's order.
std::vector<std::string> shown_values(const SweepResult& sweep, size_t option, size_t most) {
  std::set<std::string> best;
  for (const SweepCell& cell : sweep.cells) {
    if (best.size() < most) best.insert(cell.values[option]);
  }
  std::vector<std::string> values = sweep.varied[option].second;
  std::erase_if(values, [&](const std::string& value) { return !best.contains(value); });
  return values;
}

// The best cell for each setting of `options`, best first.
std::vector<const SweepCell*> best_cells(const SweepResult& sweep,
                                         const std::vector<size_t>& options) {
  std::set<std::pair<std::string, std::string>> seen;
  std::vector<const SweepCell*> cells;
  for (const SweepCell& cell : sweep.cells) {
    if (!cell.validation) continue;
    if (seen.emplace(cell.values[options.front()], cell.values[options.back()]).second) {
      cells.push_back(&cell);
    }
  }
  return cells;
}

// The bounds are quantiles. With even steps, a few poor cells would give all others one shade.
std::vector<double> shade_bounds(const std::vector<const SweepCell*>& best_first) {
  std::vector<double> bounds;
  for (int step = ramp_steps; step >= 0; --step) {
    const double rank = (best_first.size() - 1.0) * step / ramp_steps;
    bounds.push_back(std::lerp(*best_first[std::floor(rank)]->validation,
                               *best_first[std::ceil(rank)]->validation, rank - std::floor(rank)));
  }
  return bounds;
}

Markup sweep_bars(Page& page, const SweepResult& sweep, size_t option, const std::string& rate) {
  const std::string& name = sweep.varied[option].first;
  BarChart chart{{option_title(name), name}, {rate, "validation", true}, {}};
  for (const SweepCell* cell : best_cells(sweep, {option})) {
    chart.bars.emplace_back(cell->values[option], *cell->validation);
  }
  Markup caption = markup("{} for each value of “{}”, best first.", rate, name);
  if (chart.bars.size() > most_bars) caption += markup(" The best {} are drawn.", most_bars);
  return side_by_side(page.figure("sweep", draw_bars(chart), caption));
}

Markup sweep_heat_map(Page& page, const SweepResult& sweep, const std::vector<size_t>& options,
                      const std::string& rate) {
  // A page has more room downwards than across.
  size_t down = options[0], across = options[1];
  if (sweep.varied[down].second.size() < sweep.varied[across].second.size())
    std::swap(down, across);
  const std::string &row_name = sweep.varied[down].first, &column_name = sweep.varied[across].first;
  HeatMap map{rate, option_title(row_name), option_title(column_name),
              shown_values(sweep, down, 60), shown_values(sweep, across, 16)};
  map.cell_width = std::clamp(240 / int(map.columns.size()), 46, 90);
  map.cell_height = map.rows.size() > 10 ? 20 : 36;

  const std::vector<const SweepCell*> cells = best_cells(sweep, {down, across});
  const std::vector<double> bounds = shade_bounds(cells);
  std::string csv = csv_line(row_name, column_name, "validation");
  for (const SweepCell* cell : cells) {
    csv += csv_line(cell->values[down], cell->values[across], cell->validation);
    const size_t row = std::ranges::find(map.rows, cell->values[down]) - map.rows.begin();
    const size_t column =
        std::ranges::find(map.columns, cell->values[across]) - map.columns.begin();
    if (row == map.rows.size() || column == map.columns.size()) continue;
    const Shade shade{Ramp::blues, step_within(bounds, *cell->validation)};
    map.cells.push_back(
        {row, column, shade, std::format("{:.1f}", 100 * *cell->validation), cell == cells[0]});
  }
  std::ranges::reverse(map.cells);  // so that the frame lies on top
  HeatKey key{rate + ", %", Ramp::blues, {}};
  for (double bound : bounds) key.bounds.push_back(std::format("{:.1f}", 100 * bound));
  map.keys = {key};

  Markup caption = markup(
      "{} by “{}” and “{}”. The shades divide the cells into even parts; the frame marks the first "
      "in rank.",
      rate, row_name, column_name);
  if (options.size() > 2) caption += " Each cell is the best over the other varied options.";
  if (map.cells.size() < cells.size()) caption += " Only the best rows and columns are drawn.";
  return page.figure("sweep", {draw_heat_map(map), csv}, caption);
}

void add_sweep_figure(Page& page, const SweepResult& sweep) {
  std::vector<size_t> options;
  for (size_t v = 0; v < sweep.varied.size(); ++v) {
    if (sweep.varied[v].second.size() > 1) options.push_back(v);
  }
  if (options.empty() || !sweep.cells.front().validation) return;
  const std::string rate = "Validation " + rate_words(sweep.task, sweep.top);
  page.heading("What the options change");
  page.add(options.size() == 1 ? sweep_bars(page, sweep, options[0], rate)
                               : sweep_heat_map(page, sweep, options, rate));
}

void add_ranking(Page& page, const SweepResult& sweep) {
  constexpr size_t most_ranks = 300;
  std::vector<Markup> headings = {"Rank"};
  for (const auto& [name, values] : sweep.varied) headings.emplace_back(option_title(name));
  headings.insert(headings.end(), {"Validation", "Test", "95% interval", "Model", "Features"});
  PageTable table(headings, 1 + sweep.varied.size());
  for (const SweepCell& cell : sweep.cells | std::views::take(most_ranks)) {
    std::vector<Markup> row = {with_commas(table.size() + 1)};
    for (const std::string& value : cell.values) row.emplace_back(shortened(value, 20));
    row.insert(row.end(), {percent(cell.validation), percent(cell.rate),
                           interval_words(cell.interval), search_title(cell.chosen),
                           markup("{} of {}", with_commas(cell.size), with_commas(cell.columns))});
    table.add(row, table.size() == 0);
  }
  page.heading("The ranking");
  page.add(table.draw(15));
  page.footnote("sweep.csv has every combination, and the folder of its results.");
}

}  // namespace

Files draw_report(const SweepResult& sweep) {
  Page page(std::format("{} sweep of {}",
                        sweep.task == Task::classify ? "classification" : "retrieval", sweep.data));
  add_sweep_headline(page, sweep);
  add_cautions(page, sweep.warnings, sweep.skipped);
  add_sweep_figure(page, sweep);
  add_ranking(page, sweep);
  add_options(page, sweep.options);
  return page.files();
}

}  // namespace chromatex
