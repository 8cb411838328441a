#include "api/export.hpp"

#include <algorithm>
#include <atomic>
#include <charconv>
#include <format>
#include <set>
#include <unordered_map>

#include "api/planning/used_split.hpp"
#include "core/text.hpp"
#include "parallel/threads.hpp"
#include "report/tables.hpp"
#include "store/feature_store.hpp"
#include "store/store_layout.hpp"

namespace chromatex {
namespace {

/// A sweep can hold one name under several settings.
std::string header_line(const fs::path& path, const std::vector<std::string>& names) {
  const std::vector<std::string> settings = open_store_file(path).read_texts("settings");
  const std::multiset<std::string_view> uses(names.begin(), names.end());
  std::string line = "path,label,split,group";
  for (size_t c = 0; c < names.size(); ++c) {
    line += ',' + csv_cell(uses.count(names[c]) > 1 ? names[c] + ' ' + settings.at(c) : names[c]);
  }
  return line;
}

/// A table has no pixels, so only a group can tell that tiles or masks cut several rows from one
/// picture.
void group_by_picture(const FeatureStore& store, std::span<const RowState> states,
                      RowLabels& labels) {
  const std::vector<PixelHash> pixel_hashes = store.pixel_hashes();
  std::unordered_map<uint64_t, size_t> firsts;
  for (size_t row = 0; row < pixel_hashes.size(); ++row) {
    if (states[row] != RowState::done) continue;
    if (labels.tiles.rows() > 0 && labels.groups[row].empty())
      labels.groups[row] = labels.paths[row];
    const size_t first = firsts.emplace(pixel_hashes[row].picture, row).first->second;
    if (pixel_hashes[first].region == pixel_hashes[row].region) continue;
    if (labels.groups[first].empty()) labels.groups[first] = labels.paths[first];
    if (labels.groups[row].empty()) labels.groups[row] = labels.groups[first];
  }
}

std::string row_line(const RowLabels& labels, size_t row, std::span<const float> values) {
  RowName name{labels.paths[row], labels.labels[row], {}};
  if (labels.tiles.rows() > 0) {
    name.tile = Rectangle{labels.tiles(row, 0), labels.tiles(row, 1)};
  }
  std::string line = std::format("{},{},{},{}", csv_cell(row_path(name)), csv_cell(name.label),
                                 labels.splits[row], csv_cell(labels.groups[row]));
  for (float value : values) {
    char digits[32] = {','};
    line.append(digits, std::to_chars(digits + 1, std::end(digits), value).ptr);
  }
  return line;
}

}  // namespace

ExportSummary export_features(const fs::path& folder,
                              const std::function<void(std::string_view)>& write) {
  const fs::path path = fs::is_regular_file(folder) ? folder : folder / "features.h5";
  if (!fs::exists(path)) refuse("{} has no features.h5; run `extract` first", folder.string());
  const FeatureStore store(path);
  RowLabels labels = read_row_labels(path);
  const std::vector<RowState> states = store.states();
  if (labels.paths.size() != store.rows()) refuse("{} changed while it was read", path.string());
  std::optional<UsedSplit> study = read_used_split(path.parent_path(), labels, store.keys());
  if (study) {
    labels.splits = std::move(study->splits);
    labels.groups = std::move(study->groups);
  } else {
    group_by_picture(store, states, labels);
  }
  const bool has_folds = study && !std::ranges::all_of(study->folds, &std::string::empty);
  write(header_line(path, store.names()) + (has_folds ? ",fold\n" : "\n"));
  std::atomic<size_t> unused = 0;
  const size_t run = 1 + 1'000'000 / store.names().size();
  for (size_t first = 0; first < store.rows(); first += run) {
    std::vector<std::string> lines(std::min(run, store.rows() - first));
    parallel_for(lines.size(), [&](size_t k) {
      if (states[first + k] == RowState::missing) return;
      const FeatureStore::Row row = store.read_row(first + k);
      if (states[first + k] == RowState::left_out &&
          (row.left_out || store.header().layout.empty()))
        return;
      if (states[first + k] != row.state()) {
        throw DamagedFile(path, std::format("row {} fails its checksum. Run the command that made "
                                            "it again",
                                            first + k + 1));
      }
      if (study && study->used[first + k] == 0) {
        ++unused;
        return;
      }
      lines[k] = row_line(labels, first + k, row.values);
      lines[k] += (has_folds ? ',' + csv_cell(study->folds[first + k]) : "") + '\n';
    });
    for (const std::string& line : lines) write(line);
  }
  return {static_cast<size_t>(std::ranges::count(states, RowState::missing)), unused};
}

}  // namespace chromatex
