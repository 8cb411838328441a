#pragma once

#include <array>
#include <ranges>
#include <span>
#include <string>
#include <vector>

namespace chromatex {

/// The terms of the `blocks` metric. Saved models hold these numbers.
enum class Block { colours, statistics, histogram, wavelet, haralick, lbp, other };
constexpr size_t block_count = 7;

/// The family, and the settings, of a column that comes from a user's table.
constexpr const char* table_family = "table";

/// One feature. Files hold only its name and settings; find_columns() restores the rest.
struct Column {
  std::string name;
  /// Whatever else the value depends on, such as "illuminant=a".
  std::string settings = table_family;
  std::string family = table_family;

  /// For the family's extractor: the column's position in its ColumnPart, and that part's numbers.
  int index = 0;
  std::array<int, 3> parameters{};

  /// Whether the kernel and discriminant models take the value's signed square root.
  bool signed_root = true;

  Block block = Block::other;
  /// The `blocks` metric reads columns of one group together: a colour cell's share (in
  /// Block::colours) with its centroid, or the bins of a histogram. Other columns have no group.
  std::string group{};
  int bin = 0;

  /// For the report: "Contrast of L* against a* in lab, 1 pixel apart, at 16 levels".
  std::string meaning{};
  /// The heading under which the report counts the column: "lab", "wavelets".
  std::string source{};
  bool source_is_colour_space = false;

  /// Which three bands of a scene it describes, from 0.
  int triple = 0;
};

inline std::vector<std::string> names_of(std::span<const Column> columns) {
  return columns | std::views::transform(&Column::name) | std::ranges::to<std::vector>();
}

}  // namespace chromatex
