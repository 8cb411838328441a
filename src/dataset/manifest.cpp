#include <algorithm>
#include <format>

#include "core/error.hpp"
#include "core/limits.hpp"
#include "dataset/csv_table.hpp"
#include "dataset/layouts.hpp"

namespace chromatex {
namespace {

// "a/.." is kept, since `a` may be a link.
void tidy_path(std::string& path, int line, SampleList& list) {
  const bool drive = path.size() > 2 && path[1] == ':' && (path[2] == '\\' || path[2] == '/');
  if (drive || path.starts_with("\\\\") || path.find("://") != std::string::npos) {
    return list.problem(line, std::format("{} is a Windows path or a web address. Write the path "
                                          "from the manifest's folder",
                                          excerpt(path)));
  }
  if (!path.starts_with('/')) std::ranges::replace(path, '\\', '/');
  if (!path.starts_with("./") && path.find("/./") == std::string::npos &&
      path.find("//") == std::string::npos) {
    return;
  }
  fs::path tidy;
  for (const fs::path& part : fs::path(path)) {
    if (part != ".") tidy /= part;
  }
  path = tidy.empty() ? "." : tidy.string();
}

}  // namespace

Dataset read_manifest(const fs::path& csv) {
  check_file_size(csv, limits::manifest_bytes);
  CsvTable sheet(csv);
  const std::string others = sheet.names_of(sheet.other_columns());
  if (!sheet.has(CsvTable::path)) {
    refuse(
        "{}, line {}: there is no column called 'path'{}. A manifest has a header with path "
        "and, optionally, label, split, group and mask. For a table of features, add --table",
        csv.string(), sheet.header_line(), others.empty() ? "" : " among " + others);
  }
  SampleList list(csv.parent_path(), csv.string());
  sheet.add_notes(list);
  if (!others.empty()) {
    list.note(std::format("{}ignored columns: {}",
                          sheet.has(CsvTable::label) ? "" : "there is no column called 'label'; ",
                          others));
  }

  while (sheet.next()) {
    if (!sheet.check_row(list)) continue;
    Sample sample = sheet.sample();
    constexpr size_t longest_path = 4096;
    if (sample.path.empty()) {
      list.problem(sample.line, "the path is empty. Fill it in, or remove the row");
    } else if (std::max(sample.path.size(), sample.mask.size()) > longest_path) {
      list.problem(sample.line, std::format("a path is longer than {} bytes", longest_path));
    } else {
      tidy_path(sample.path, sample.line, list);
      tidy_path(sample.mask, sample.line, list);
      list.add(std::move(sample), sheet.text(CsvTable::split));
    }
  }
  return std::move(list).finish(SampleList::Repeats::same_sample);
}

}  // namespace chromatex
