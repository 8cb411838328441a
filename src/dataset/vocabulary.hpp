#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "dataset/data_options.hpp"

// The words that people and their tools use for columns, splits and missing values.
namespace chromatex {

/// A role that a column's name suggests. Priority 0 is the role's own name, and the lowest wins.
struct RoleMatch {
  Role role;
  int priority;
};
std::optional<RoleMatch> role_named(std::string_view column);

/// A side as the user names it.
enum class SplitName : uint8_t { none, train, validation, test };

/// Returns `none` for an empty word, and nothing for a word that names no side.
std::optional<SplitName> split_named(std::string_view word);

/// Whether `word` is one of the space-separated words of `list`.
bool is_among(std::string_view word, std::string_view list);

/// Whether a cell says that its value is missing, as NA and null do.
bool marks_missing(std::string_view cell);

/// Whether a cell introduces a row that sums up others, as Total and Mean do.
bool marks_summary(std::string_view cell);

/// Whether a folder's name says only that it holds data, as images and raw_data do.
bool is_generic_folder(std::string_view name);

}  // namespace chromatex
