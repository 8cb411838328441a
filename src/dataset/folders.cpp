#include <algorithm>
#include <format>
#include <set>

#include "core/error.hpp"
#include "core/text.hpp"
#include "dataset/image_tree.hpp"
#include "dataset/layouts.hpp"
#include "dataset/sample_list.hpp"
#include "dataset/text_file.hpp"

namespace chromatex {
namespace {

/// The name of the folder `depth` levels below the root on the way to a file, or nothing.
std::string_view folder_at(std::string_view path, int depth) {
  for (size_t slash = 0; (slash = path.find('/')) != std::string_view::npos; --depth) {
    if (depth == 0) return path.substr(0, slash);
    path.remove_prefix(slash + 1);
  }
  return {};
}

std::set<std::string_view> folders_at(const ImageTree& tree, int depth) {
  std::set<std::string_view> names;
  for (const std::string& image : tree.images) names.insert(folder_at(image, depth));
  return names;
}

// 0 for train/CLASS, 1 for CLASS/train. Among bus/ and car/, train/ is a class.
std::optional<int> split_depth(const ImageTree& tree) {
  for (const int depth : {0, 1}) {
    bool trains = false, held_out = false, others = false;
    for (const std::string_view name : folders_at(tree, depth)) {
      const auto split = split_named(name);
      trains |= split == SplitName::train;
      held_out |= split == SplitName::test || split == SplitName::validation;
      others |= !split || (depth == 1 && name.empty());
    }
    if (trains && (depth == 0 ? held_out || !others : held_out && !others)) return depth;
  }
  return std::nullopt;
}

void note_left_out(SampleList& list, const char* what, const std::vector<std::string>& paths) {
  if (paths.empty()) return;
  list.note(std::format("{}: {}{}", what, excerpt(paths[0]),
                        paths.size() > 1 ? std::format(" and {} more", paths.size() - 1) : ""));
}

void note_oddities(SampleList& list, const ImageTree& tree, bool is_split) {
  note_left_out(list, "ignored, as not named like an image", tree.other_files);
  note_left_out(list, "ignored, as a link that is broken, loops or repeats a folder",
                tree.skipped_links);
  const std::set<std::string_view> used = folders_at(tree, 0);
  std::vector<std::string> empty = tree.top_folders;
  std::erase_if(empty, [&](const std::string& folder) { return used.contains(folder); });
  note_left_out(list, "ignored, as a folder without images", empty);

  if (used.size() == 1 && !used.begin()->empty() && !is_split) {
    list.note(
        std::format("all images are below {}, which makes one class. If the class folders "
                    "are inside it, give that folder",
                    excerpt(*used.begin())));
  }
  for (const std::string& file : tree.other_files) {
    if (!folder_at(file, 0).empty() || !lower_case(file).ends_with(".csv")) continue;
    list.note(std::format("if {} is a manifest, give it in place of the folder", excerpt(file)));
    break;
  }
}

}  // namespace

Dataset read_folders(const fs::path& folder) {
  const ImageTree tree = find_images(folder);
  if (tree.images.empty() && tree.problems.empty()) {
    refuse("{} holds no images: no file below it ends in .png, .jpg, .tif or the like",
           folder.string());
  }
  SampleList list(folder, "");
  for (const std::string& problem : tree.problems) list.problem(0, problem);
  const std::optional<int> depth = split_depth(tree);
  note_oddities(list, tree, depth == 0);
  for (const std::string& image : tree.images) {
    std::string_view split = depth ? folder_at(image, *depth) : "";
    if (!split_named(split)) split = "";
    Sample sample;
    sample.path = image;
    sample.label = folder_at(image, depth == 0 && !split.empty() ? 1 : 0);
    list.add(std::move(sample), split);
  }
  return std::move(list).finish(SampleList::Repeats::impossible);
}

}  // namespace chromatex
