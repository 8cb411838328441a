#include "extraction/row_plan.hpp"

#include <algorithm>
#include <format>
#include <ranges>

#include "core/limits.hpp"
#include "core/text.hpp"
#include "dataset/sample_list.hpp"
#include "extraction/band_ranges.hpp"
#include "extraction/tile_selection.hpp"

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
      sample.line > 0 ? std::format("{} line {}: ", dataset.listing, sample.line) : "";
  return std::format("{}{}: {}", place, sample.path, cause);
}

/// The list is cut short, because a wrong folder can make a million files a problem.
std::string listed(const std::vector<std::string>& lines) {
  const size_t shown = std::min<size_t>(lines.size(), 1000);
  std::string text = std::format("\n  {}", joined(std::span(lines).first(shown), "\n  "));
  if (shown < lines.size()) text += std::format("\n  and {} more", lines.size() - shown);
  return text;
}

/// Only rank 0's copy has the problems.
Dataset share_dataset(const Communicator& comm, const std::function<Dataset()>& list,
                      Progress& progress) {
  Dataset dataset;
  dataset.samples = comm.from_root([&] {
    dataset = list();
    for (const std::string& remark : dataset.remarks) progress.warn(remark);
    for (const std::string& note : dataset.notes) progress.warn(note);
    return std::move(dataset.samples);
  });
  dataset.notes = comm.from_root([&] { return dataset.notes; });
  dataset.root = comm.from_root([&] { return dataset.root.string(); });
  dataset.listing = comm.from_root([&] { return dataset.listing; });
  return dataset;
}

void refuse_problems(const Input& input, Tolerance tolerance) {
  std::vector<std::string> problems = input.dataset.problems;
  bool stops = problems.size() > (tolerance.missing_labels ? input.dataset.unlabelled : 0);
  for (const auto& [sample, cause] : input.scan.bad) {
    problems.push_back(bad_line(input.dataset, sample, cause));
    const bool has_line = input.dataset.samples[sample].line > 0;
    stops = stops || (has_line && input.scan.facts[sample].missing && !tolerance.missing_files);
  }
  if (stops && problems.size() == 1) refuse("{}", problems[0]);
  if (stops) refuse("{} problems in the data:{}", problems.size(), listed(problems));
  if (input.dataset.samples.empty()) refuse("no image was found");
}

/// Checks a sample's mask, if it has one, and says whether the mask is turned with the image.
bool turns_mask(const Input& input, int sample, const Preparation& preparation) {
  const auto mask = input.scan.masks.find(sample);
  return mask != input.scan.masks.end() && blaming_mask(input.dataset.samples[sample].mask, [&] {
           return check_mask(mask->second, input.scan.facts[sample].header, preparation.mask);
         });
}

}  // namespace

Input read_image_input(const Context& context, const std::function<Dataset()>& list,
                       Tolerance tolerance, const ScanCache& cache) {
  Input input;
  input.dataset = share_dataset(context.comm, list, context.progress);
  input.scan = scan_files(context, input.dataset, cache);
  input.cache = cache;
  context.comm.on_root([&] { refuse_problems(input, tolerance); });
  return input;
}

Input read_table_input(const Communicator& comm, const fs::path& csv, const DataOptions& options,
                       const FeatureChoice& choice, Tolerance tolerance, Progress& progress) {
  Input input;
  input.table = csv;
  const auto list = [&] {
    TableOutline outline = outline_table(csv, options, choice);
    input.table_layout = std::move(outline.layout);
    return std::move(outline.dataset);
  };
  input.dataset = share_dataset(comm, list, progress);
  input.table_layout = comm.from_root([&] { return input.table_layout; });
  const Fingerprint content = comm.from_root([&] {
    refuse_problems(input, tolerance);
    return content_of(csv);
  });
  for (size_t row = 0; row < input.dataset.samples.size(); ++row) {
    input.scan.facts.push_back({Fingerprint::of(content, row), {}});
  }
  return input;
}

RowPlan plan_rows(const Context& context, const Input& input, const Preparation& preparation) {
  context.comm.agree([&] {
    if (preparation.tissue.value_or(false) && preparation.tile == 0)
      refuse("--tissue leaves out tiles of glass, so it needs --tile");
  });
  const Preparation chosen = choose_bands(context, input, preparation);
  const TileSelection selection = select_tiles(context, input, chosen);
  std::optional<RowPlan> row_plan;
  context.comm.agree([&] { row_plan.emplace(input, chosen, selection); });
  for (const std::string& warning : row_plan->warnings()) context.progress.warn(warning);
  return std::move(*row_plan);
}

RowPlan::RowPlan(const Input& input, const Preparation& preparation, const TileSelection& selection)
    : bad(input.scan.bad), input_(&input), preparation_(preparation), first_row_{0} {
  if (preparation_.bit_depth == 0) preparation_.bit_depth = input.found_depth;
  size_t most_rows = 0;
  for (const int sample : first_indices(input.dataset.samples.size())) {
    if (bad.contains(sample) || selection.bad.contains(sample)) continue;
    refusal_of([&] {
      most_rows += selection.annotated.contains(sample)
                       ? selection.annotated.at(sample).tiles.size()
                   : selection.inside.contains(sample) ? selection.inside.at(sample).size()
                                                       : grid(sample).count();
    });
  }
  if (most_rows > limits::rows) {
    refuse("the data gives {} rows, and the limit is {}; use a larger --tile{}", most_rows,
           limits::rows, preparation_.stride > 0 ? " or --stride" : "");
  }
  for (const int sample : first_indices(input.dataset.samples.size())) {
    std::vector<TileLabel> tiles;
    const std::string cause = refusal_of([&] {
      if (!bad.contains(sample)) tiles = choose_tiles(sample, selection);
    });
    if (!cause.empty()) bad[sample] = cause;
    first_row_.push_back(first_row_.back() + tiles.size());
    sample_of_.insert(sample_of_.end(), tiles.size(), sample);
    for (const TileLabel& tile : tiles) tile_of_.push_back(tile.tile);
    if (!selection.annotated.empty()) annotations_.append_range(tiles);
  }
  review_annotations(selection);
  if (sample_of_.empty()) refuse_bad("No image is left");
}

std::vector<TileLabel> RowPlan::choose_tiles(int sample, const TileSelection& selection) {
  const ImageHeader& header = input_->scan.facts[sample].header;
  turns_mask(*input_, sample, preparation_);
  check_bands(header, preparation_);
  const auto count = grid(sample).count();
  if (selection.bad.contains(sample)) refuse("{}", selection.bad.at(sample));
  const auto inside = selection.inside.find(sample);
  const auto annotated = selection.annotated.find(sample);
  const bool is_annotated = annotated != selection.annotated.end();
  std::vector<TileLabel> tiles;
  if (is_annotated) {
    Indices numbers;
    for (const std::string& name : annotated->second.classes) {
      numbers.push_back(int(std::ranges::find(classes_, name) - classes_.begin()));
      if (numbers.back() == std::ssize(classes_)) classes_.push_back(name);
    }
    for (const TileLabel& own : annotated->second.tiles) {
      if (inside == selection.inside.end() || std::ranges::binary_search(inside->second, own.tile))
        tiles.push_back({own.tile, numbers[own.label], own.region});
    }
  } else {
    for (const int tile : inside != selection.inside.end() ? inside->second : first_indices(count))
      tiles.push_back({tile, -1, -1});
  }
  const char* noun = is_annotated ? "annotated tile" : "tile";
  if (tiles.empty() && preparation_.finds_tissue(header))
    refuse("no {} is at least half tissue. Use a smaller --tile, or --tissue no", noun);
  if (tiles.empty()) refuse("no {} is at least half inside its mask. Use a smaller --tile", noun);
  unselected_tiles_ += (is_annotated ? annotated->second.tiles.size() : count) - tiles.size();
  return tiles;
}

const std::string& RowPlan::label(size_t row) const {
  return region(row) < 0 ? sample_at(row).label : classes_[annotations_[row].label];
}

RowPlan RowPlan::altered(std::span<const AlteredRow> rows) const {
  const auto origins =
      rows | std::views::transform(&AlteredRow::origin) | std::ranges::to<Indices>();
  RowPlan plan = *this;
  plan.sample_of_ = pick(sample_of_, origins);
  plan.tile_of_ = pick(tile_of_, origins);
  if (!annotations_.empty()) plan.annotations_ = pick(annotations_, origins);
  plan.alterations_.assign_range(rows | std::views::transform(&AlteredRow::alteration));
  for (size_t& first : plan.first_row_)
    first = std::ranges::lower_bound(origins, int(first)) - origins.begin();
  return plan;
}

TileGrid RowPlan::grid(size_t sample) const {
  return tile_grid(input_->scan.facts[sample].header, preparation_);
}

Rectangle RowPlan::area(size_t row) const { return grid(sample_of_[row])[tile_of_[row]]; }

Rectangle RowPlan::named_area(size_t row) const {
  const ImageHeader& header = input_->scan.facts[sample_of_[row]].header;
  return is_named_by_finest(header, preparation_) ? finest_area(header, preparation_, area(row))
                                                  : area(row);
}

PreparedImage RowPlan::open(size_t sample) const {
  return open_sample(input_->dataset, input_->scan, sample, preparation_);
}

RowName RowPlan::name(size_t row) const {
  return {sample_at(row).path, label(row),
          preparation_.tile > 0 ? std::optional(named_area(row)) : std::nullopt};
}

Fingerprint RowPlan::key(size_t row) const {
  const int sample = sample_of_[row];
  const auto& [content, header, missing] = input_->scan.facts[sample];
  const int depth = header.sixteen_bit && preparation_.bit_depth < 16 ? preparation_.bit_depth : 0;
  const int shrink =
      std::max(header.width, header.height) > preparation_.shrink ? preparation_.shrink : 0;
  const auto [x, y, width, height] = area(row);
  Fingerprint key = Fingerprint::of(content, std::array{depth, shrink, x, y, width, height});
  // The rest enters only where it changes the pixels, so that other stored rows keep their keys.
  if (header.edition != 0) key.append(header.edition);
  if (preparation_.mpp > 0 || preparation_.level > 0 || preparation_.from_model) {
    const Rectangle whole = prepared_bounds(header, preparation_);
    if (whole != header.bounds())
      key.append(std::array{whole.width, whole.height, level_to_read(header, preparation_)});
  }
  for (const auto& [band, range] : std::views::zip(preparation_.bands, preparation_.ranges)) {
    key.append(std::array{double(band), range.low, range.high});
  }
  // Release 0.1.0 decoded these files differently, so their stored rows must not be found.
  if (header.revised) key.append("image, second reading");
  if (const auto mask = input_->scan.masks.find(sample); mask != input_->scan.masks.end()) {
    if (mask->second.revised) key.append("mask, second reading");
    if (turns_mask(*input_, sample, preparation_)) key.append("turned mask");
    if (preparation_.mask.value) key.append(*preparation_.mask.value);
  }
  if (is_altered()) {
    key.append(
        Fingerprint::of(Alteration::version, alterations_[row].kind, alterations_[row].seed));
  }
  return key;
}

StoreLayout RowPlan::layout(std::vector<ColumnPart> parts) const {
  StoreLayout layout{{}, {}, std::move(parts)};
  RowLabels& labels = layout.rows;
  labels.tiles = Matrix<int>(preparation_.tile > 0 ? rows() : 0, 4);
  for (size_t row = 0; row < rows(); ++row) {
    const Sample& sample = sample_at(row);
    layout.keys.push_back(key(row));
    labels.paths.push_back(sample.path);
    labels.labels.push_back(label(row));
    labels.groups.push_back(sample.group);
    labels.splits.emplace_back(sample.side == Side::train  ? "train"
                               : sample.side == Side::test ? "test"
                                                           : "");
    if (preparation_.tile == 0) continue;
    const auto [x, y, width, height] = named_area(row);
    std::ranges::copy(std::array{x, y, width, height}, labels.tiles.row(row).begin());
  }
  return layout;
}

std::vector<BadImage> RowPlan::bad_images() const {
  std::vector<BadImage> images;
  images.reserve(bad.size());
  for (const auto& [sample, cause] : bad) {
    images.push_back({input_->dataset.samples[sample].path, cause});
  }
  return images;
}

void RowPlan::refuse_bad(std::string_view advice) const {
  if (bad.empty()) return;
  std::vector<std::string> lines;
  for (const auto& [sample, cause] : bad) lines.push_back(bad_line(input_->dataset, sample, cause));
  refuse("{} bad image{}:{}\n{}", bad.size(), bad.size() == 1 ? "" : "s", listed(lines), advice);
}

}  // namespace chromatex
