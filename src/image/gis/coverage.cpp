#include "image/gis/coverage.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "parallel/stop.hpp"

namespace chromatex {
namespace {

/// Calls `take` with each of `count` intervals of length 1 that [from, to) meets, and the overlap.
void for_each_overlap(double from, double to, int count, const auto& take) {
  from = std::clamp<double>(from, 0, count);
  to = std::clamp<double>(to, 0, count);
  for (int k = int(from); k < to; ++k)
    take(k, std::min<double>(to, k + 1) - std::max<double>(from, k));
}

}  // namespace

void TileCoverage::add(double top, double bottom, std::span<const Run> runs) {
  const auto [x, y, width, height] = grid_.first;
  for_each_overlap((top - y) / height, (bottom - y) / height, grid_.down,
                   [&](int row, double down) {
                     if (row > row_) finish_row();
                     row_ = std::max(row_, row);
                     for (const Run& run : runs) {
                       for_each_overlap((run.left - x) / width, (run.right - x) / width,
                                        grid_.across, [&](int column, double across) {
                                          areas_[column][{run.label, run.region}] += across * down;
                                        });
                     }
                   });
}

void TileCoverage::finish_row() {
  throw_if_stopped();
  // An exact half must not be lost to rounding.
  constexpr double rounding = 1e-6;
  const auto same_label = [](const auto& a, const auto& b) {
    return a.first.first == b.first.first;
  };
  for (const auto [column, areas] : std::views::enumerate(areas_)) {
    for (const auto parts : areas | std::views::chunk_by(same_label)) {
      if (std::ranges::fold_left(parts | std::views::values, 0.0, std::plus()) < 0.5 - rounding)
        continue;
      const auto [label, region] =
          std::ranges::max_element(parts, {}, [](const auto& part) { return part.second; })->first;
      labels_.push_back({row_ * grid_.across + int(column), label, region});
      break;
    }
    areas.clear();
  }
}

std::vector<TileLabel> TileCoverage::finish() && {
  finish_row();
  return std::move(labels_);
}

}  // namespace chromatex
