#pragma once

#include <format>
#include <optional>
#include <string>
#include <vector>

#include "dataset/dataset.hpp"
#include "dataset/vocabulary.hpp"

namespace chromatex {

/// Refuses a count past limits::rows.
void check_sample_limit(size_t count, const std::string& source);

/// The first few of `names` in quotes, and how many more there are.
std::string some_of(std::span<const std::string> names, size_t most = 3);

/// What it means when a path comes twice.
enum class Repeats {
  unchecked,
  count_once,   // in a list of files, it is the same sample
  share_group,  // in a table, the rows differ but have one source
  share_group_with_any_labels,
};

/// A column, or a pattern, that gives samples their groups.
struct GroupSource {
  std::string name;
  bool by_name = false;                  // Only the column's name suggests that it holds groups.
  std::vector<std::string> values = {};  // one for each sample; an empty one is no group
};

/// Gathers samples from any form of data set, and checks the rules that all forms share.
class SampleList {
 public:
  SampleList(fs::path root, std::string listing, DataOptions options);

  const DataOptions& options() const { return options_; }
  /// Whoever adds a source must add a value to it with each sample.
  std::vector<GroupSource>& group_sources() { return group_sources_; }

  void add(Sample sample, std::string_view split);
  /// Line 0 means that `cause` names its own place.
  void problem(int line, std::string_view cause);
  template <class... Args>
  void note(std::format_string<Args...> format, Args&&... args) {
    dataset_.notes.push_back(std::format(format, std::forward<Args>(args)...));
  }
  /// Notes `what`, followed by the first few of `names`, unless there are none.
  void note_list(std::string_view what, std::span<const std::string> names, size_t most = 3);
  void remark(std::string text) { dataset_.remarks.push_back(std::move(text)); }
  /// Forgets the samples and problems of these lines, which are in ascending order.
  void remove_lines(const std::vector<int>& lines);
  Dataset finish(Repeats repeats) &&;

 private:
  void problem_with(const Sample& sample, std::string_view cause);
  void check_labels();
  void check_numeric_labels();
  void assign_sides();
  void resolve_repeats(Repeats repeats);

  Dataset dataset_;
  DataOptions options_;
  std::vector<GroupSource> group_sources_;
  std::vector<std::optional<SplitName>> splits_;
  std::vector<std::pair<int, std::string>> problems_;  // with their lines
};

}  // namespace chromatex
