#pragma once

#include <optional>
#include <vector>

#include "report/figures/svg.hpp"

namespace chromatex {

struct ChartPoint {
  double x = 0;
  double y = 0;
};

struct Series {
  std::string name;
  size_t style = 0;  // picks a colour and a marker together
  std::vector<ChartPoint> points;
  std::optional<ChartPoint> ringed = {};
  std::string remark = {};  // follows the name in the legend
};

struct ChartAxis {
  std::string title;
  std::string column;  // its name in the CSV
  bool rates = false;  // fractions, shown as percentages
  /// Values that the axis spans besides those plotted.
  std::vector<double> covers = {};
};

struct LineChart {
  ChartAxis x;  // whole numbers, unless they are rates
  ChartAxis y;
  std::vector<Series> series;
  /// A level to compare with, drawn right across.
  std::optional<std::pair<std::string, double>> reference = {};
  /// The y axis is fitted to the points from this x on. Earlier ones may lie below it.
  double fitted_from = 0;
  bool diagonal = false;  // a line from (0, 0) to (1, 1)
};

Figure draw_lines(const LineChart& chart);

struct BarChart {
  ChartAxis labels;
  ChartAxis values;  // whole numbers, unless they are rates
  std::vector<std::pair<std::string, double>> bars;
};

/// Draws the first `most_bars`; the CSV has all.
constexpr size_t most_bars = 40;
Figure draw_bars(const BarChart& chart);

}  // namespace chromatex
