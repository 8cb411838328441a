#include "report/figures/charts.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "report/tables.hpp"
#include "report/wording.hpp"

namespace chromatex {
namespace {

// A chart is about as wide as a journal's column, and is still legible on a phone.
constexpr double chart_width = 440;

struct LineStyle {
  const char* colour;   // Okabe and Ito's
  const char* marker;   // a path from its centre
  double weight = 1.3;  // the first is broader, so that it shows under an equal curve
};
constexpr std::array<LineStyle, 4> line_styles = {{
    {"#0072b2", "m-2.6 0a2.6 2.6 0 1 0 5.2 0a2.6 2.6 0 1 0-5.2 0z", 2.4},
    {"#d55e00", "m0-3.4l3.1 5.6h-6.2z"},
    {"#009e73", "m-2.4-2.4h4.8v4.8h-4.8z"},
    {"#444", "m0-3.4l3.4 3.4l-3.4 3.4l-3.4-3.4z"},
}};

// Maps values to positions between `from` and `to`, with ticks at round values.
class Scale {
 public:
  Scale(const ChartAxis& axis, std::vector<double> values, double least_step, double from,
        double to)
      : rates_(axis.rates), from_(from), to_(to) {
    values.insert(values.end(), axis.covers.begin(), axis.covers.end());
    std::erase_if(values, [](double value) { return !std::isfinite(value); });
    if (values.empty()) values = {0, 1};
    const auto [low, high] = std::ranges::minmax(values);
    const double rough = std::max({(high - low) / 7, least_step, std::abs(high) * 1e-4});
    const double power = std::pow(10, std::floor(std::log10(rough)));
    for (double factor : {10, 5, 2, 1}) {
      if (factor * power >= rough * (1 - 1e-9)) step_ = factor * power;
    }
    first_ = std::floor(low / step_ + 1e-9);
    last_ = std::ceil(high / step_ - 1e-9);
    if (first_ == last_) first_ > 0 ? --first_ : ++last_;
  }

  double operator()(double value) const {
    return from_ + (to_ - from_) * (value / step_ - first_) / (last_ - first_);
  }

  double lowest() const { return first_ * step_; }

  /// Each tick's position and label.
  std::vector<std::pair<double, std::string>> ticks() const {
    std::vector<std::pair<double, std::string>> all;
    const int decimals = -int(std::floor(std::log10(step_) + 1e-9));
    for (int tick = first_; tick <= last_; ++tick) {
      const double value = tick * step_;
      all.emplace_back((*this)(value), rates_
                                           ? percent(value, std::max(decimals - 2, 0))
                                           : std::format("{:.{}f}", value, std::max(decimals, 0)));
    }
    return all;
  }

 private:
  bool rates_;
  double from_, to_;
  double step_ = 1;
  int first_ = 0, last_ = 1;  // in steps
};

Markup bottom_axis(const Scale& scale, const std::string& title, double top, double bottom) {
  Markup svg;
  const auto ticks = scale.ticks();
  for (const auto& [x, label] : ticks) {
    svg += svg_line(x, top, x, bottom + 4, "#e4e4e4");
    svg += svg_text(x, bottom + 13, label, {Anchor::middle});
  }
  const double middle = (ticks.front().first + ticks.back().first) / 2;
  svg += svg_text(middle, bottom + 33, title, {Anchor::middle, 13});
  return svg;
}

Markup marker_at(const LineStyle& style, double x, double y) {
  return markup(R"(<path d="M{:.1f} {:.1f}{}" fill="{}"/>)", x, y, style.marker, style.colour);
}

Markup ring_at(const LineStyle& style, double x, double y) {
  return markup(R"(<circle cx="{:.1f}" cy="{:.1f}" r="{:.1f}" fill="none" stroke="{}" )"
                R"(stroke-width="1.8"/>)",
                x, y, 3.5 + 2 * style.weight, style.colour);
}

Markup dashes_at(double left, double right, double y) {
  return markup(R"(<path d="M{:.1f} {:.1f}H{:.1f}" stroke="#444" stroke-width="1.3" )"
                R"(stroke-dasharray="5 3"/>)",
                left, y, right);
}

Markup draw_series(const Series& series, const Scale& x, const Scale& y) {
  const LineStyle& style = line_styles[series.style % line_styles.size()];
  const size_t count = series.points.size();
  size_t first = count;
  while (first > 0 && !(series.points[first - 1].y < y.lowest() - 1e-9)) --first;
  const size_t marked_every = 1 + count / 16;
  Markup corners, marks;
  if (first > 0 && first < count) {  // the line comes in from below the axis
    const ChartPoint &below = series.points[first - 1], &above = series.points[first];
    const double entry = std::lerp(below.x, above.x, (y.lowest() - below.y) / (above.y - below.y));
    corners = markup("{:.1f},{:.1f} ", x(entry), y(y.lowest()));
  }
  for (size_t i = first; i < count; ++i) {
    const ChartPoint& point = series.points[i];
    if (!std::isfinite(point.y)) continue;
    corners += markup("{:.1f},{:.1f} ", x(point.x), y(point.y));
    // Series mark different points, so that each shows where they overlap.
    if ((i + series.style) % marked_every == 0) marks += marker_at(style, x(point.x), y(point.y));
  }
  if (series.ringed) marks += ring_at(style, x(series.ringed->x), y(series.ringed->y));
  return markup(R"(<polyline points="{}" fill="none" stroke="{}" stroke-width="{}" )"
                "stroke-linejoin=\"round\"/>\n{}\n",
                corners, style.colour, style.weight, marks);
}

// The entries wrap into lines from `y` down, and `y` is left at the last line.
Markup draw_legend(const LineChart& chart, double left, double& y) {
  Markup svg;
  double x = left;
  const auto place = [&](const std::string& name) {
    const double width = 38 + 11 * width_in_ems(name);
    if (x > left && x + width > chart_width + 10) {
      x = left;
      y += 19;
    }
    svg += svg_text(x + 28, y, name);
    return std::exchange(x, x + width);
  };
  for (const Series& series : chart.series) {
    const LineStyle& style = line_styles[series.style % line_styles.size()];
    const double start =
        place(shortened(series.name, 16) + (series.remark.empty() ? "" : ", " + series.remark));
    svg += svg_line(start, y, start + 22, y, style.colour);
    svg += marker_at(style, start + 11, y);
    if (series.ringed) svg += ring_at(style, start + 11, y);
  }
  if (chart.reference) {
    const double start = place(chart.reference->first);
    svg += dashes_at(start, start + 22, y);
  }
  return svg;
}

}  // namespace

Figure draw_lines(const LineChart& chart) {
  std::string csv = csv_line("series", chart.x.column, chart.y.column);
  std::vector<double> xs, ys;
  for (const Series& series : chart.series) {
    for (const ChartPoint& point : series.points) {
      xs.push_back(point.x);
      if (point.x >= chart.fitted_from) ys.push_back(point.y);
      csv += csv_line(series.name, point.x, point.y);
    }
  }
  if (chart.reference) {
    ys.push_back(chart.reference->second);
    csv += csv_line(chart.reference->first, "", chart.reference->second);
  }

  const double left = 66, right = chart_width - 20, top = 12, bottom = 252;
  const Scale x(chart.x, xs, chart.x.rates ? 0.001 : 1, left, right);
  const Scale y(chart.y, ys, 0.001, bottom, top);
  Markup svg = bottom_axis(x, chart.x.title, top, bottom);
  for (const auto& [level, label] : y.ticks()) {
    svg += svg_line(left - 4, level, right, level, "#e4e4e4");
    svg += svg_text(left - 7, level, label, {Anchor::end});
  }
  svg += svg_text(10, (top + bottom) / 2, chart.y.title, {Anchor::middle, 13, true});
  svg += svg_line(left, top, left, bottom, "#444");
  svg += svg_line(left, bottom, right, bottom, "#444");
  if (chart.reference) svg += dashes_at(left, right, y(chart.reference->second));
  if (chart.diagonal) svg += svg_line(x(0), y(0), x(1), y(1), "#999");
  for (const Series& series : chart.series) svg += draw_series(series, x, y);
  double last_line = bottom + 56;
  svg += draw_legend(chart, left, last_line);
  const std::string title = chart.y.title + " against " + lower_case(chart.x.title);
  return {svg_drawing(chart_width, last_line + 12, title, svg), csv};
}

Figure draw_bars(const BarChart& chart) {
  std::string csv = csv_line(chart.labels.column, chart.values.column);
  for (const auto& [label, value] : chart.bars) csv += csv_line(label, value);

  const auto bars = std::span(chart.bars).first(std::min(chart.bars.size(), most_bars));
  constexpr double label_ems = 14, pitch = 19, top = 24;
  std::vector<double> values = {0};
  double left = 12 * width_in_ems(shortened(chart.labels.title, label_ems)) + 12;
  for (const auto& [label, value] : bars) {
    values.push_back(value);
    left = std::max(left, 12 * width_in_ems(shortened(label, label_ems)) + 12);
  }
  const double bottom = top + pitch * bars.size();
  const Scale x(chart.values, values, chart.values.rates ? 0.2 : 1, left, chart_width - 62);
  Markup svg = bottom_axis(x, chart.values.title, top, bottom);
  svg += svg_text(left - 7, 11, shortened(chart.labels.title, label_ems),
                  {Anchor::end, 12, false, "#666"});
  double y = top + pitch / 2;
  for (const auto& [label, value] : bars) {
    svg += svg_text(left - 7, y, shortened(label, label_ems), {Anchor::end});
    svg += svg_box(left, y - 6.5, x(value) - left, 13, line_styles[0].colour);
    svg += svg_text(x(value) + 5, y, chart.values.rates ? percent(value) : with_commas(value));
    y += pitch;
  }
  svg += svg_line(left, top, left, bottom, "#444");
  const std::string title = chart.values.title + " by " + lower_case(chart.labels.title);
  return {svg_drawing(chart_width, bottom + 46, title, svg), csv};
}

}  // namespace chromatex
