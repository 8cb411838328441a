#include "pipeline/inventory.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/limits.hpp"
#include "dataset/table.hpp"

namespace chromatex {
namespace {

Fingerprint content_of(const fs::path& path) {
  const File file(path, File::Mode::read);
  std::string chunk(size_t{1} << 20, '\0');
  Fingerprint content;
  for (size_t offset = 0, size = file.size(); offset < size; offset += chunk.size()) {
    chunk.resize(std::min(chunk.size(), size - offset));
    file.read(offset, chunk.data(), chunk.size());
    content.append(chunk);
  }
  return content;
}

std::string bad_line(const Dataset& dataset, int index, const std::string& cause) {
  const Sample& sample = dataset.samples[index];
  const std::string place =
      sample.line > 0 ? fmt::format("{} line {}: ", dataset.listing, sample.line) : "";
  return fmt::format("{}{}: {}", place, sample.path, cause);
}

/// A wrong folder makes every file a problem, and nobody reads a million lines.
std::string listed(const std::vector<std::string>& lines) {
  const size_t shown = std::min<size_t>(lines.size(), 1000);
  std::string text = fmt::format("\n  {}", fmt::join(lines.begin(), lines.begin() + shown, "\n  "));
  if (shown < lines.size()) text += fmt::format("\n  and {} more", lines.size() - shown);
  return text;
}

/// Only rank 0's copy has the problems and notes.
Dataset share_dataset(const Team& team, const std::function<Dataset()>& list, Monitor& monitor) {
  Dataset dataset;
  dataset.samples = team.from_leader([&] {
    dataset = list();
    for (const std::string& note : dataset.notes) monitor.warn(note);
    return std::move(dataset.samples);
  });
  dataset.root = team.from_leader([&] { return dataset.root.string(); });
  dataset.listing = team.from_leader([&] { return dataset.listing; });
  return dataset;
}

void refuse_problems(const Input& input, Tolerance tolerance) {
  std::vector<std::string> problems = input.dataset.problems;
  bool stops = problems.size() > (tolerance.missing_labels ? input.dataset.unlabelled : 0);
  for (const auto& [sample, cause] : input.survey.bad) {
    problems.push_back(bad_line(input.dataset, sample, cause));
    const bool has_line = input.dataset.samples[sample].line > 0;
    stops = stops || (has_line && input.survey.facts[sample].missing && !tolerance.missing_files);
  }
  if (stops && problems.size() == 1) refuse("{}", problems[0]);
  if (stops) refuse("{} problems in the data:{}", problems.size(), listed(problems));
  if (input.dataset.samples.empty()) refuse("no image was found");
}

}  // namespace

Input read_image_input(const Team& team, const std::function<Dataset()>& list, Tolerance tolerance,
                       const SurveyCache& cache, Monitor& monitor) {
  Input input;
  input.dataset = share_dataset(team, list, monitor);
  input.survey = survey_files(team, input.dataset, cache, monitor);
  team.on_leader([&] { refuse_problems(input, tolerance); });
  return input;
}

Input read_table_input(const Team& team, const fs::path& csv, Tolerance tolerance,
                       Monitor& monitor) {
  Input input;
  input.table = csv;
  const auto list = [&] {
    TableOutline outline = outline_table(csv);
    input.table_names = std::move(outline.names);
    return std::move(outline.dataset);
  };
  input.dataset = share_dataset(team, list, monitor);
  input.table_names = team.from_leader([&] { return input.table_names; });
  const Fingerprint content = team.from_leader([&] {
    refuse_problems(input, tolerance);
    return content_of(csv);
  });
  for (size_t row = 0; row < input.dataset.samples.size(); ++row) {
    input.survey.facts.push_back({Fingerprint::of(content, row), {}});
  }
  return input;
}

Inventory::Inventory(const Input& input, const Preparation& preparation)
    : bad(input.survey.bad), input_(&input), preparation_(preparation), first_row_{0} {
  if (preparation_.bit_depth == 0) preparation_.bit_depth = input.found_depth;
  const auto samples = static_cast<int>(input.dataset.samples.size());
  for (int sample = 0; sample < samples; ++sample) {
    size_t count = 0;
    try {
      if (!bad.contains(sample)) count = grid(sample).count();
    } catch (const Error& error) {
      bad[sample] = error.what();
    }
    first_row_.push_back(first_row_.back() + count);
  }
  if (first_row_.back() > limits::rows) {
    refuse("the data gives {} rows, and the limit is {}; use a larger --tile", first_row_.back(),
           limits::rows);
  }
  for (int sample = 0; sample < samples; ++sample)
    sample_of_.resize(first_row_[sample + 1], sample);
  if (sample_of_.empty()) refuse_bad("No image is left");
}

TileGrid Inventory::grid(size_t sample) const {
  const ImageHeader& header = input_->survey.facts[sample].header;
  return tile_grid(header.width, header.height, preparation_);
}

Rectangle Inventory::area(size_t row) const {
  return grid(sample_of_[row])[row - first_row_[sample_of_[row]]];
}

RowName Inventory::name(size_t row) const {
  const Sample& sample = sample_at(row);
  return {sample.path, sample.label,
          preparation_.tile > 0 ? std::optional(area(row)) : std::nullopt};
}

Fingerprint Inventory::key(size_t row) const {
  const auto& [content, header, missing] = input_->survey.facts[sample_of_[row]];
  const int depth = header.sixteen_bit && preparation_.bit_depth < 16 ? preparation_.bit_depth : 0;
  const int shrink =
      std::max(header.width, header.height) > preparation_.shrink ? preparation_.shrink : 0;
  const auto [x, y, width, height] = area(row);
  return Fingerprint::of(content, std::array{depth, shrink, x, y, width, height});
}

StoreLayout Inventory::layout(std::vector<ColumnPart> parts) const {
  StoreLayout layout{{}, {}, std::move(parts)};
  RowLabels& labels = layout.rows;
  labels.tiles = Matrix<int>(preparation_.tile > 0 ? rows() : 0, 4);
  for (size_t row = 0; row < rows(); ++row) {
    const Sample& sample = sample_at(row);
    layout.keys.push_back(key(row));
    labels.paths.push_back(sample.path);
    labels.labels.push_back(sample.label);
    labels.groups.push_back(sample.group);
    labels.splits.emplace_back(sample.side == Side::train  ? "train"
                               : sample.side == Side::test ? "test"
                                                           : "");
    if (preparation_.tile == 0) continue;
    const auto [x, y, width, height] = area(row);
    std::ranges::copy(std::array{x, y, width, height}, labels.tiles.row(row).begin());
  }
  return layout;
}

std::vector<BadImage> Inventory::bad_images() const {
  std::vector<BadImage> images;
  images.reserve(bad.size());
  for (const auto& [sample, cause] : bad) {
    images.push_back({input_->dataset.samples[sample].path, cause});
  }
  return images;
}

void Inventory::refuse_bad(std::string_view advice) const {
  if (bad.empty()) return;
  std::vector<std::string> lines;
  for (const auto& [sample, cause] : bad) lines.push_back(bad_line(input_->dataset, sample, cause));
  refuse("{} bad image{}:{}\n{}", bad.size(), bad.size() == 1 ? "" : "s", listed(lines), advice);
}

}  // namespace chromatex
