#include "dataset/dataset.hpp"

#include "core/error.hpp"
#include "dataset/image_tree.hpp"
#include "dataset/layouts.hpp"

namespace chromatex {

Dataset load_dataset(const fs::path& data) {
  std::error_code error;
  if (fs::is_directory(data, error)) {
    std::optional<Dataset> suite = read_outex(data);
    return suite ? std::move(*suite) : read_folders(data);
  }
  if (!error && is_image_name(data)) {
    refuse("{} is one image. Give a folder of images, or a manifest that lists them",
           data.string());
  }
  return read_manifest(data);
}

Dataset list_images(std::span<const std::string> files_and_folders) {
  SampleList list("", "");
  std::vector<std::string> paths;
  for (const std::string& given : files_and_folders) {
    std::error_code ignored;
    if (!fs::is_directory(given, ignored)) {
      paths.push_back(given);
      continue;
    }
    for (const std::string& image : find_images(given, list)) {
      paths.push_back(fs::path(given) / image);
    }
  }
  for (Sample& sample : pair_masks(std::move(paths), list)) list.add(std::move(sample), "");
  return std::move(list).finish(Repeats::unchecked);
}

}  // namespace chromatex
