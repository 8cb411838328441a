#include <algorithm>
#include <fstream>
#include <map>
#include <ranges>
#include <set>
#include <unordered_set>

#include "core/text.hpp"
#include "dataset/image_tree.hpp"
#include "dataset/layouts.hpp"

namespace chromatex {
namespace {

/// An image, and the folders on its way that may still name its side and its class.
struct Placed {
  Sample sample;
  std::vector<std::string> folders;
  std::string split = {};

  std::string folder(size_t depth) const { return depth < folders.size() ? folders[depth] : ""; }
};

bool same_content(const fs::path& first, const fs::path& second) {
  std::ifstream a(first, std::ios::binary), b(second, std::ios::binary);
  using Bytes = std::istreambuf_iterator<char>;
  return a && b && std::equal(Bytes(a), Bytes(), Bytes(b), Bytes());
}

/// An archive that was unpacked into itself repeats each file one or two folders deeper. The copies
/// are removed, and other files in such folders are placed as though the folders were not there.
void remove_nested_copies(const fs::path& root, std::vector<Placed>& images, SampleList& list) {
  std::unordered_set<std::string> paths;
  for (const Placed& image : images) paths.insert(image.sample.path);
  std::map<std::string, std::pair<size_t, size_t>> extra_folders;  // their depth and their number
  std::vector<std::string> copies;
  std::erase_if(images, [&](const Placed& image) {
    for (size_t depth = 0; depth < image.folders.size(); ++depth) {
      if (depth == 0 && split_named(image.folders[0])) continue;
      for (size_t count = 1; count <= 2 && depth + count <= image.folders.size(); ++count) {
        std::vector<std::string> parts = split_text(image.sample.path, '/');
        const std::string folder = joined(std::span(parts).first(depth + count), "/") + '/';
        parts.erase(parts.begin() + depth, parts.begin() + depth + count);
        const std::string twin = joined(parts, "/");
        if (!paths.contains(twin) || !same_content(root / twin, root / image.sample.path)) continue;
        if (depth + count < image.folders.size()) extra_folders[folder] = {depth, count};
        copies.push_back(image.sample.path);
        return true;
      }
    }
    return false;
  });
  list.note_list("Copies in a folder that repeats its parent are left out", copies);
  for (Placed& image : images) {
    const auto after = extra_folders.upper_bound(image.sample.path);
    if (after == extra_folders.begin()) continue;
    const auto& [folder, place] = *std::prev(after);
    if (!image.sample.path.starts_with(folder)) continue;
    const auto first = image.folders.begin() + place.first;
    image.folders.erase(first, first + place.second);
  }
}

/// A folder's name, divided into a word for a side and the rest: seg_train gives train and seg.
std::pair<std::string, std::string> divide_name(const std::string& name) {
  if (split_named(name)) return {name, ""};
  std::vector<std::string> words = words_of(name);
  const auto found = std::ranges::find_if(words, [](auto& word) { return !!split_named(word); });
  if (found == words.end()) return {"", name};
  std::string side = std::move(*found);
  words.erase(found);
  std::erase_if(words, is_generic_folder);
  return {std::move(side), joined(words, "_")};
}

/// Passes through folders that only wrap the class folders, unless they are among `classes`.
void skip_wrappers(std::span<Placed> images, const std::set<std::string>& classes = {}) {
  while (!images.empty() && !images[0].folders.empty()) {
    const std::string name = images[0].folders[0];
    const bool is_class_name = !is_generic_folder(name) && !split_named(name);
    const auto wrapped = [&](const Placed& image) {
      return image.folder(0) == name && (image.folders.size() > 1 || !is_class_name);
    };
    if (classes.contains(name) || !std::ranges::all_of(images, wrapped)) return;
    for (Placed& image : images) image.folders.erase(image.folders.begin());
  }
}

/// Takes the sides from the folders at `depth`, if they name sides: 0 is for train/CLASS, and 1 for
/// CLASS/train. Beside bus/ and car/ alone, train/ is a class.
bool take_sides(std::vector<Placed>& images, size_t depth) {
  std::map<std::string, std::pair<std::string, std::string>> names;
  bool all_have_classes = true;
  for (const Placed& image : images) {
    const std::string name = image.folder(depth);
    if (!names.contains(name)) names[name] = divide_name(name);
    all_have_classes &= image.folders.size() > 1;
  }
  std::set<std::string> trained, held_out;  // the rests of the names
  bool all_are_sides = true;
  for (const auto& [side, rest] : names | std::views::values) {
    all_are_sides &= !side.empty();
    if (!side.empty()) (split_named(side) == SplitName::train ? trained : held_out).insert(rest);
  }
  const auto pairs = std::ranges::count_if(trained, [&](auto& r) { return held_out.contains(r); });
  const bool only_sides = all_are_sides && all_have_classes && !trained.empty();
  if (depth == 0 ? pairs == 0 && !only_sides : !only_sides || held_out.empty()) return false;
  for (Placed& image : images) {
    const auto& [side, rest] = names.at(image.folder(depth));
    if (side.empty()) continue;
    image.split = side;
    image.folders.erase(image.folders.begin() + depth);
    // In cats_train/ beside dogs_train/, the rest of the name is the class.
    if (image.folders.empty() && trained.size() > 1) image.folders.push_back(rest);
  }
  return true;
}

/// Each side may have its own wrappers, as in train/train/CLASS. A side with a single class has
/// none, which shows in that another side has that class among several.
void skip_wrappers_of_sides(std::vector<Placed>& images) {
  const auto same_side = [](const Placed& a, const Placed& b) { return a.split == b.split; };
  std::set<std::string> classes;
  for (const auto side : images | std::views::chunk_by(same_side)) {
    std::vector<Placed> unwrapped(side.begin(), side.end());
    skip_wrappers(unwrapped);
    if (unwrapped.front().folder(0) == unwrapped.back().folder(0)) continue;
    for (const Placed& image : unwrapped) classes.insert(image.folder(0));
  }
  for (const auto side : images | std::views::chunk_by(same_side)) skip_wrappers(side, classes);
}

}  // namespace

Dataset read_folders(const fs::path& folder, const DataOptions& options) {
  SampleList list(folder, "", options);
  std::vector<Placed> images;
  for (Sample& sample : pair_masks(find_images(folder, list), list)) {
    std::vector<std::string> folders = split_text(sample.path, '/');
    folders.pop_back();
    images.push_back({std::move(sample), std::move(folders)});
  }
  remove_nested_copies(folder, images, list);
  skip_wrappers(images);
  if (take_sides(images, 0)) {
    skip_wrappers_of_sides(images);
  } else {
    take_sides(images, 1);
  }
  for (Placed& image : images) {
    image.sample.label = image.folder(0);
    list.add(std::move(image.sample), image.split);
  }
  return std::move(list).finish(Repeats::unchecked);
}

}  // namespace chromatex
