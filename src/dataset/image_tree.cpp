#include "dataset/image_tree.hpp"

#include <algorithm>
#include <format>
#include <set>

#include "core/error.hpp"
#include "core/text.hpp"
#include "dataset/sample_list.hpp"
#include "dataset/text_file.hpp"

namespace chromatex {
namespace {

bool is_clutter(const std::string& name) {
  static const std::set<std::string> names{
      "__macosx",    "__pycache__", "@eadir",     "$recycle.bin", "system volume information",
      "desktop.ini", "thumbs.db",   "lost+found", "icon\r"};
  return name.starts_with('.') || names.contains(lower_case(name));
}

class TreeWalk {
 public:
  explicit TreeWalk(fs::path root) : root_(std::move(root)) {}

  ImageTree run() && {
    // Links wait, so that a folder with two names is known by its own.
    for (folders_.insert(""); !folders_.empty() || !links_.empty();) {
      auto& queue = folders_.empty() ? links_ : folders_;
      visit(queue.extract(queue.begin()).value());
    }
    for (auto* paths : {&tree_.images, &tree_.other_files, &tree_.problems}) {
      std::ranges::sort(*paths);
    }
    return std::move(tree_);
  }

 private:
  bool is_new(const fs::path& folder) {
    std::error_code error;
    const fs::path place = fs::canonical(root_ / folder, error);
    if (error) return true;
    if (!folder.empty()) {
      for (const fs::path& below : {root_, root_ / folder.parent_path()}) {
        const fs::path inner = fs::canonical(below, error);
        if (std::ranges::mismatch(place, inner).in1 == place.end()) return false;
      }
    }
    return visited_.insert(place).second;
  }

  void visit(const std::string& folder) {
    if (!is_new(folder)) return tree_.skipped_links.push_back(folder);
    if (!folder.empty() && folder.find('/') == std::string::npos) {
      tree_.top_folders.push_back(folder);
    }
    std::error_code error;
    for (fs::directory_iterator entry(root_ / folder, error); !error && entry != end(entry);
         entry.increment(error)) {
      const std::string name = entry->path().filename();
      if (!is_clutter(name)) sort_entry(*entry, fs::path(folder) / name);
    }
    if (error) {
      tree_.problems.push_back(
          std::format("cannot read {}: {}", (root_ / folder).string(), error.message()));
    }
  }

  void sort_entry(const fs::directory_entry& entry, std::string path) {
    std::error_code ignored;
    const bool link = entry.is_symlink(ignored);
    const bool image = is_image_name(entry.path());
    if (entry.is_directory(ignored)) {
      if (fs::exists(entry.path() / not_data_mark, ignored)) return;
      (link ? links_ : folders_).insert(std::move(path));
    } else if (!is_text(path)) {
      std::ranges::replace_if(path, [](uint8_t byte) { return byte > 127; }, '?');
      if (!image) return tree_.other_files.push_back(std::move(path));
      tree_.problems.push_back(std::format("the name {} is not UTF-8. Rename it", excerpt(path)));
    } else if (image) {
      tree_.images.push_back(std::move(path));
      check_sample_limit(tree_.images.size(), root_.native());
    } else if (link && !entry.exists(ignored)) {
      tree_.skipped_links.push_back(std::move(path));
    } else if (!lower_case(entry.path().filename().native()).starts_with("readme")) {
      tree_.other_files.push_back(std::move(path));
    }
  }

  fs::path root_;
  std::set<std::string> folders_, links_;
  std::set<fs::path> visited_;
  ImageTree tree_;
};

}  // namespace

bool is_image_name(const fs::path& name) {
  static const std::set<std::string> extensions{
      ".png",  ".apng", ".jpg",  ".jpeg", ".jpe", ".jfif", ".tif", ".tiff", ".bmp",
      ".dib",  ".pbm",  ".pgm",  ".ppm",  ".pnm", ".ras",  ".sr",  ".webp", ".gif",
      ".heic", ".heif", ".avif", ".jxl",  ".jp2", ".j2k",  ".exr", ".hdr",  ".pfm",
      ".pam",  ".tga",  ".psd",  ".dcm",  ".dng", ".cr2",  ".cr3", ".nef",  ".arw"};
  return extensions.contains(lower_case(name.extension().native()));
}

ImageTree find_images(const fs::path& root) { return TreeWalk(root).run(); }

}  // namespace chromatex
