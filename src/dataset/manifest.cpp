#include <algorithm>
#include <map>

#include "core/error.hpp"
#include "core/limits.hpp"
#include "dataset/csv_table.hpp"
#include "dataset/image_tree.hpp"
#include "dataset/layouts.hpp"

namespace chromatex {
namespace {

// "a/.." is kept, since `a` may be a link.
void normalise_path(std::string& path, int line, SampleList& list) {
  constexpr size_t longest = 4096;
  const bool drive = path.size() > 2 && path[1] == ':' && (path[2] == '\\' || path[2] == '/');
  if (path.size() > longest) {
    return list.problem(line, std::format("a path is longer than {} bytes", longest));
  }
  if (drive || path.starts_with("\\\\") || path.contains("://")) {
    return list.problem(line, std::format("{} is a Windows path or a web address. Write the path "
                                          "from the manifest's folder",
                                          excerpt(path)));
  }
  if (!path.starts_with('/')) std::ranges::replace(path, '\\', '/');
  if (!path.starts_with("./") && !path.contains("/./") && !path.contains("//")) return;
  fs::path normal;
  for (const fs::path& part : fs::path(path)) {
    if (part != ".") normal /= part;
  }
  path = normal.empty() ? "." : normal.string();
}

/// Completes paths that lack their extension. Each folder is listed once.
class ExtensionFinder {
 public:
  explicit ExtensionFinder(fs::path root) : root_(std::move(root)) {}

  void complete(std::string& path, int line, SampleList& list) {
    const size_t slash = path.rfind('/') + 1;
    const std::string name = path.substr(slash);
    if (name.empty() || is_image_name(name)) return;
    const auto [folder, is_new] = folders_.try_emplace(path.substr(0, slash));
    if (is_new) folder->second = read_folder(root_ / folder->first);
    const auto found = folder->second.find(name);
    if (found == folder->second.end() || std::ranges::contains(found->second, name)) return;
    if (found->second.size() == 1) return void(path = folder->first + found->second[0]);
    std::ranges::sort(found->second);
    list.problem(line, std::format("{} could be any of {}. Add the extension", excerpt(path),
                                   some_of(found->second)));
  }

 private:
  using FilesByStem = std::map<std::string, std::vector<std::string>>;

  static FilesByStem read_folder(const fs::path& folder) {
    FilesByStem files;
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder / ".", ignored)) {
      const fs::path name = entry.path().filename();
      if (entry.is_directory(ignored) || !is_text(name.native())) continue;
      files[is_image_name(name) ? name.stem() : name].push_back(name);
    }
    return files;
  }

  fs::path root_;
  std::map<std::string, FilesByStem> folders_;
};

}  // namespace

Dataset read_manifest(const fs::path& csv, const DataOptions& options) {
  const LineReader size_check(csv, limits::manifest_bytes);
  CsvTable table(csv, options);
  const std::vector<std::string> others = table.names_of(table.other_columns());
  if (!table.has(Role::path)) {
    refuse(
        "{}: there is no column called 'path'{}. Name the column of the images' paths with "
        "--column path=NAME. For a table of features, add --table",
        table.header_place(), others.empty() ? "" : " among " + some_of(others, 8));
  }
  SampleList list(csv.parent_path(), csv.string(), options);
  ExtensionFinder extensions(csv.parent_path());
  while (table.next()) {
    std::optional<Sample> sample = table.sample(list);
    if (!sample) continue;
    if (sample->path.empty()) {
      list.problem(sample->line, "the path is empty. Fill it in, or remove the row");
      continue;
    }
    for (std::string* path : {&sample->path, &sample->mask, &sample->annotations}) {
      normalise_path(*path, sample->line, list);
      if (path != &sample->annotations) extensions.complete(*path, sample->line, list);
    }
    table.add(std::move(*sample), list);
  }
  table.finish(list);
  const bool labelled = table.has(Role::label) || table.has(Role::annotations);
  list.note_list(labelled ? "These columns are ignored"
                          : "There is no column called 'label' (--column label=NAME names one), "
                            "and these are ignored",
                 others, 8);
  return std::move(list).finish(Repeats::count_once);
}

}  // namespace chromatex
