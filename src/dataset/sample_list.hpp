#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "dataset/dataset.hpp"

namespace chromatex {

/// A side as the user names it.
enum class SplitName : uint8_t { none, train, validation, test };

/// Nothing for a word that names no side; `none` for no word.
std::optional<SplitName> split_named(std::string_view word);

/// Refuses a count past limits::rows.
void check_sample_limit(size_t count, const std::string& source);

/// Gathers samples from any form of data set, and holds them to the rules that all forms share.
class SampleList {
 public:
  /// What it means when a path comes twice.
  enum class Repeats {
    impossible,
    same_sample,  // of a list of files: it counts once
    same_source,  // of a table: the rows differ, and share a group
  };

  SampleList(fs::path root, std::string listing);

  void add(Sample sample, std::string_view split);
  void problem(int line, std::string_view cause);
  void note(std::string_view text);
  Dataset finish(Repeats repeats) &&;

 private:
  void problem_with(const Sample& sample, std::string_view cause);
  void check_labels();
  void assign_sides();
  void settle_repeats(Repeats repeats);

  Dataset dataset_;
  std::vector<std::optional<SplitName>> splits_;
  std::vector<std::pair<int, std::string>> problems_;  // with their lines
};

}  // namespace chromatex
