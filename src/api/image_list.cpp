#include "api/image_list.hpp"

#include <mutex>

#include "extraction/extract_rows.hpp"
#include "features/feature_table.hpp"

namespace chromatex {
namespace {

struct ReadyExtractor {
  FeatureOptions options;
  size_t triples;
  size_t columns;
  ColumnExtractor extractor;
};

/// Listing the columns takes longer than a small image does, so the latest extractor is kept.
std::shared_ptr<const ReadyExtractor> ready_extractor(const FeatureOptions& options,
                                                      size_t triples) {
  static std::mutex mutex;
  static std::shared_ptr<const ReadyExtractor> latest;
  const std::scoped_lock lock(mutex);
  if (!latest || latest->options != options || latest->triples != triples) {
    const std::vector<Column> columns = columns_of(column_parts(options, triples));
    latest = std::make_shared<const ReadyExtractor>(options, triples, columns.size(),
                                                    ColumnExtractor(columns));
  }
  return latest;
}

Input read_with_depth(const Context& context, const ImageList& images,
                      const Preparation& preparation) {
  Input input = read_image_list(context, images);
  if (preparation.needs_depth()) {
    input.found_depth =
        detect_bit_depth(context, input.dataset, input.scan, !preparation.from_model);
  }
  return input;
}

/// One 8-bit array that needs no preparation is not worth a plan and its threads. Gives no row for
/// any other list, or for a bad image.
FeatureRows extract_at_once(const ImageList& images, const Options& options) {
  const PixelArray* array = images.only_array();
  const Preparation plain{.from_model = options.preparation.from_model};
  FeatureRows rows;
  if (array == nullptr || array->sixteen_bit || options.preparation != plain) return rows;
  refusal_of([&] {
    const Sample& sample = images.samples[0];
    PreparedImage image(sample.path, plain, sample.mask, sample.mask, &images.arrays);
    const Image pixels = image.read(image.bounds());
    const std::vector<float> values =
        ready_extractor(options.features, 1)->extractor.extract(pixels.view());
    rows = {{1, values.size()}, {0, 0, 0, pixels.width, pixels.height}};
    std::ranges::copy(values, rows.values.data());
  });
  return rows;
}

/// Fills the rows of `values`, and adds to the plan's bad images.
std::vector<RowState> fill_rows(const Context& context, RowPlan& row_plan,
                                const ColumnExtractor& extractor, Matrix<float>& values) {
  std::vector<RowState> states(row_plan.rows());
  std::map<int, std::string> causes;  // by row
  ExtractionJob job;
  job.rows = first_indices(row_plan.rows());
  job.extractor = [&](size_t) -> auto& { return extractor; };
  job.encode = [&](std::vector<ExtractedRow>& batch) {
    for (ExtractedRow& row : batch)
      std::ranges::copy(std::exchange(row.values, {}), values.row(row.row).begin());
    return pack(batch);
  };
  job.take = [&](std::string_view bytes) {
    for (const ExtractedRow& row : unpack<std::vector<ExtractedRow>>(bytes)) {
      states[row.row] = row.state;
      if (row.state == RowState::missing) causes[row.row] = row.cause;
      context.progress.advance(1);
    }
  };
  context.progress.begin("extracting", double(row_plan.rows()), "rows");
  extract_rows(context, row_plan, job);
  context.progress.end();
  row_plan.mark_bad_rows(causes);
  mark_fully_masked(row_plan, states);
  return states;
}

}  // namespace

const PixelArray* ImageList::only_array() const {
  const auto found = samples.size() == 1 ? arrays.find(samples[0].path) : arrays.end();
  return found == arrays.end() ? nullptr : &found->second;
}

Input read_image_list(const Context& context, const ImageList& images) {
  if (images.samples.empty()) refuse("no image was given");
  Input input;
  input.dataset.samples = images.samples;
  input.scan = scan_files(context, input.dataset, {}, &images.arrays);
  return input;
}

Preparation fit_preparation(const Context& context, const ImageList& images,
                            const Preparation& preparation) {
  const ContextScope scope(context);
  const Input input = read_with_depth(context, images, preparation);
  return plan_rows(context, input, preparation).preparation();
}

std::vector<std::string> feature_names(const Options& options) {
  const Indices& bands = options.preparation.bands;
  if (bands == Indices{Preparation::all_bands})
    refuse("the features of --bands all depend on the images; list the bands");
  const size_t triples = std::max<size_t>(1, (bands.size() + 2) / 3);
  return names_of(columns_of(column_parts(options.features, triples)));
}

FeatureRows extract_features(const Context& context, const ImageList& images,
                             const Options& options) {
  const ContextScope scope(context);
  check_masks_apply(images.samples, options.features);
  FeatureRows rows = extract_at_once(images, options);
  if (!rows.places.empty()) return rows;

  const Input input = read_with_depth(context, images, options.preparation);
  RowPlan row_plan = plan_rows(context, input, options.preparation);
  if (!options.skip_bad) row_plan.refuse_bad(bad_image_advice);
  const auto ready = ready_extractor(options.features, row_plan.preparation().triples());
  if (const size_t bytes = sizeof(float) * row_plan.rows() * ready->columns;
      bytes > context.memory) {
    refuse("{} rows of {} features need {}, but the limit is {}. Extract fewer at once",
           row_plan.rows(), ready->columns, size_text(bytes), size_text(context.memory));
  }
  rows.values = {row_plan.rows(), ready->columns};
  const std::vector<RowState> states = fill_rows(context, row_plan, ready->extractor, rows.values);
  if (!options.skip_bad) row_plan.refuse_bad(bad_image_advice);
  for (const auto& [path, cause] : row_plan.bad_images())
    context.progress.warn(std::format("skipped {}: {}", path, cause));

  Indices kept;
  for (int row = 0; row < std::ssize(states); ++row) {
    const int sample = row_plan.sample_of(row);
    if (states[row] != RowState::done || row_plan.bad.contains(sample)) continue;
    const auto [x, y, width, height] = row_plan.named_area(row);
    rows.places.insert(rows.places.end(), {sample, x, y, width, height});
    kept.push_back(row);
  }
  if (kept.empty()) row_plan.refuse_bad("No image is left");
  if (kept.size() < states.size()) {
    rows.values = MemoryTable(std::move(rows.values), {}).read(kept, first_indices(ready->columns));
  }
  return rows;
}

}  // namespace chromatex
