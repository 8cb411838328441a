#include "dataset/dataset.hpp"

#include "core/error.hpp"
#include "core/text.hpp"
#include "dataset/image_tree.hpp"
#include "dataset/layouts.hpp"

namespace chromatex {
namespace {

void refuse_named_columns(const DataOptions& options) {
  for (const auto& [role, name] : options.columns) {
    if (name.empty()) continue;
    refuse("--column needs a manifest or a table, and folders have no column {}", excerpt(name));
  }
}

}  // namespace

Dataset load_dataset(const fs::path& data, const DataOptions& options) {
  std::error_code error;
  if (fs::is_directory(data, error)) {
    refuse_named_columns(options);
    std::optional<Dataset> suite = read_outex(data, options);
    return suite ? std::move(*suite) : read_folders(data, options);
  }
  if (!error && is_image_name(data)) {
    refuse("{} is one image. Give a folder of images, or a manifest that lists them",
           data.string());
  }
  return read_manifest(data, options);
}

Dataset list_images(std::span<const std::string> files_and_folders, const DataOptions& options) {
  refuse_named_columns(options);
  SampleList list("", "", options);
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
