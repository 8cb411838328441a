#include "dataset/image_tree.hpp"

#include <algorithm>
#include <format>
#include <set>

#include "core/error.hpp"
#include "core/text.hpp"

namespace chromatex {
namespace {

bool is_clutter(const std::string& name) {
  const std::string lower = lower_case(name);
  return name.starts_with('.') || lower == "system volume information" ||
         is_among(lower,
                  "__macosx __pycache__ @eadir $recycle.bin desktop.ini thumbs.db lost+found "
                  "icon\r");
}

bool holds(const fs::path& folder, const char* name) {
  std::error_code ignored;
  return fs::exists(folder / name, ignored);
}

bool is_output_folder(const fs::path& folder) { return holds(folder, ".status"); }

class TreeWalk {
 public:
  explicit TreeWalk(fs::path root) : root_(std::move(root)) {}

  std::vector<std::string> run(SampleList& list) && {
    // Links are visited last, so that a folder with two names is known by its real one.
    for (folders_.insert(""); !folders_.empty() || !links_.empty();) {
      auto& queue = folders_.empty() ? links_ : folders_;
      visit(queue.extract(queue.begin()).value());
    }
    for (auto* texts : {&images_, &other_files_, &problems_}) std::ranges::sort(*texts);
    if (images_.empty() && problems_.empty()) {
      refuse("{} holds no images: no file below it ends in .png, .jpg, .tif or the like",
             root_.string());
    }
    for (const std::string& problem : problems_) list.problem(0, problem);
    add_notes(list);
    return std::move(images_);
  }

 private:
  void add_notes(SampleList& list) {
    if (is_output_folder(root_)) other_files_.clear();
    list.note_list("Files that are not named like an image are ignored", other_files_);
    list.note_list("Links that are broken, loop or repeat a folder are ignored", skipped_links_);
    std::erase_if(top_folders_, [&](const std::string& folder) {
      const auto first = std::ranges::lower_bound(images_, folder + '/');
      return first != images_.end() && first->starts_with(folder + '/');
    });
    list.note_list("Folders without images are ignored", top_folders_);
    for (const std::string& file : other_files_) {
      if (file.contains('/') || !lower_case(file).ends_with(".csv")) continue;
      return list.remark(
          std::format("If {} is a manifest, give it in place of the folder.", excerpt(file)));
    }
  }

  /// Whether the folder was not visited before, and does not lead back above itself.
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
    if (!is_new(folder)) return skipped_links_.push_back(folder);
    if (!folder.empty() && !folder.contains('/')) top_folders_.push_back(folder);
    std::error_code error;
    for (fs::directory_iterator entry(root_ / folder, error); !error && entry != end(entry);
         entry.increment(error)) {
      const std::string name = entry->path().filename();
      if (!is_clutter(name)) add_entry(*entry, fs::path(folder) / name);
    }
    if (error) {
      problems_.push_back(
          std::format("cannot read {}: {}", (root_ / folder).string(), error.message()));
    }
  }

  void add_entry(const fs::directory_entry& entry, std::string path) {
    std::error_code ignored;
    const bool link = entry.is_symlink(ignored);
    const bool image = is_image_name(entry.path());
    if (entry.is_directory(ignored)) {
      if (holds(entry.path(), not_data_mark) || is_output_folder(entry.path())) return;
      (link ? links_ : folders_).insert(std::move(path));
    } else if (!is_text(path)) {
      std::ranges::replace_if(path, [](uint8_t byte) { return byte > 127; }, '?');
      if (!image) return other_files_.push_back(std::move(path));
      problems_.push_back(std::format("the name {} is not UTF-8. Rename it", excerpt(path)));
    } else if (image) {
      images_.push_back(std::move(path));
      check_sample_limit(images_.size(), root_.native());
    } else if (link && !entry.exists(ignored)) {
      skipped_links_.push_back(std::move(path));
    } else if (!lower_case(entry.path().filename().native()).starts_with("readme")) {
      other_files_.push_back(std::move(path));
    }
  }

  fs::path root_;
  std::set<std::string> folders_, links_;
  std::set<fs::path> visited_;
  std::vector<std::string> images_, other_files_, top_folders_, skipped_links_, problems_;
};

}  // namespace

bool is_image_name(const fs::path& name) {
  return is_among(
      lower_case(name.extension().native()),
      ".png .jpg .jpeg .tif .tiff .bmp .webp .apng .jpe .jfif .dib .pbm .pgm .ppm .pnm "
      ".ras .sr .gif .heic .heif .avif .jxl .jp2 .j2k .exr .hdr .pfm .pam .tga .psd "
      ".dcm .dng .cr2 .cr3 .nef .arw .btf .svs .ndpi .scn .mrxs .vms .vmu .bif .vrt .svslide .czi");
}

std::vector<std::string> find_images(const fs::path& root, SampleList& list) {
  return TreeWalk(root).run(list);
}

}  // namespace chromatex
