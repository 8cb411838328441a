#include "api/matches.hpp"

#include <algorithm>
#include <format>

#include "core/text.hpp"
#include "dataset/table.hpp"
#include "extraction/extract_rows.hpp"

namespace chromatex {
namespace {

std::vector<Matches::Row> search_batch(const Model& model, const std::vector<ExtractedRow>& batch,
                                       size_t depth) {
  Matrix<float> values(batch.size(), model.columns.size());
  for (size_t k = 0; k < batch.size(); ++k)
    std::ranges::copy(batch[k].values, values.row(k).begin());
  std::vector<Matches::Row> rows;
  for (Match& match : model.predictor.predict(std::move(values), depth)) {
    const ExtractedRow& row = batch[rows.size()];
    rows.push_back(
        {row.row, row.state, row.state == RowState::done ? std::move(match) : Match(), row.cause});
  }
  return rows;
}

bool is_listing(const std::vector<std::string>& inputs) {
  const std::string extension = lower_case(fs::path(inputs[0]).extension().string());
  return inputs.size() == 1 && (extension == ".csv" || extension == ".tsv" || extension == ".txt");
}

/// Says which of the options have nothing to act on in this input.
void warn_of_unused(const LookupOptions& options, const Input& input, Progress& progress) {
  const auto is_deep = [](const FileFacts& file) { return file.header.sixteen_bit; };
  if (options.bit_depth > 0 && std::ranges::none_of(input.scan.facts, is_deep))
    progress.warn("--bit-depth has no effect, because no input is a 16-bit image");
  if (options.mask != MaskOptions() && input.scan.masks.empty())
    progress.warn(
        "--mask-value and --mask-orientation have no effect, because no input has a mask");
  if (options.skip_bad && !input.table.empty())
    progress.warn("--skip-bad has no effect on a table");
}

}  // namespace

Matches::Matches(const Context& context, const LookupOptions& options,
                 const std::function<size_t(const Model&)>& depth)
    : context_(context), comm_(context.comm), options_(options), progress_(context.progress) {
  const Communicator& comm = context.comm;
  size_t count = 0;
  bool table = false;
  comm.agree([&] {
    model_ = load_model(options.model);
    count = depth(model_);
    if (options.inputs.empty()) refuse("no input was given");
    table = options.table || model_.from_table;
    if (table && options.inputs.size() != 1) refuse("give one CSV of features");
    if (model_.from_table && !options.table && !is_listing(options.inputs)) {
      refuse("{} was trained on a feature table, so it takes a CSV with the same columns",
             options.model.string());
    }
  });
  const auto list = [&] {
    return is_listing(options.inputs) ? load_dataset(options.inputs[0], options.dataset)
                                      : list_images(options.inputs, options.dataset);
  };
  FeatureChoice features;
  for (const Column& column : model_.columns) features.only.push_back(column.name);
  input_ = table ? read_table_input(comm, options.inputs[0], options.dataset, features,
                                    {true, true}, progress_)
                 : read_image_input(context, list, {true, true});
  warn_of_unused(options, input_, progress_);
  Preparation preparation = table ? Preparation{} : model_.preparation;
  if (options.bit_depth > 0) preparation.bit_depth = options.bit_depth;
  if (options.mask.value) preparation.mask.value = options.mask.value;
  if (options.mask.orientation != MaskOrientation::unknown) {
    preparation.mask.orientation = options.mask.orientation;
  }
  if (preparation.needs_depth()) detect_bit_depth(context, input_.dataset, input_.scan);
  row_plan_ = plan_rows(context, input_, preparation);
  rows_.resize(comm.is_root() ? row_plan_->rows() : 0);
  if (table) {
    comm.on_root([&] { search_table(count); });
  } else {
    search_images(count);
  }
}

void Matches::search_images(size_t depth) {
  std::optional<ColumnExtractor> extractor;
  comm_.agree([&] { extractor.emplace(model_.columns); });
  ExtractionJob job;
  job.rows = first_indices(row_plan_->rows());
  job.extractor = [&](size_t) -> auto& { return *extractor; };
  job.digest = [&](const std::vector<ExtractedRow>& batch) {
    return pack(search_batch(model_, batch, depth));
  };
  job.take = [&](std::string_view bytes) {
    for (Row& row : unpack<std::vector<Row>>(bytes)) {
      if (row.state == RowState::missing)
        row_plan_->bad.emplace(row_plan_->sample_of(row.row), row.cause);
      rows_[row.row] = std::move(row);
      progress_.advance(1);
    }
  };
  progress_.begin("matching", static_cast<double>(job.rows.size()), "rows");
  extract_rows(context_, *row_plan_, job);
  if (!comm_.is_root()) return;
  std::vector<RowState> states;
  for (const Row& row : rows_) states.push_back(row.state);
  mark_fully_masked(*row_plan_, states);
}

void Matches::search_table(size_t depth) {
  std::map<std::string_view, int> positions;
  for (const std::string& name : input_.table_layout.names)
    positions.emplace(name, positions.size());
  Indices places;
  for (const Column& column : model_.columns) places.push_back(positions.at(column.name));
  std::vector<ExtractedRow> batch;
  const auto flush = [&] {
    for (Row& row : search_batch(model_, batch, depth)) rows_.at(row.row) = std::move(row);
    batch.clear();
  };
  read_table(input_.table, input_.table_layout, [&](size_t row, std::span<const float> values) {
    batch.push_back({static_cast<int>(row), RowState::done, {}, pick(values, places), ""});
    if (batch.size() == 2048) flush();
  });
  flush();
}

Rectangle Matches::indexed_area(size_t row) const {
  const std::span<const int> area = model_.areas.row(row);
  return {area[0], area[1], area[2], area[3]};
}

RowName Matches::indexed_name(size_t row) const {
  return {model_.paths[row],
          model_.classes.empty() ? "" : model_.classes[model_.predictor.labels[row]],
          model_.preparation.tile > 0 ? std::optional(indexed_area(row)) : std::nullopt};
}

std::vector<RowName> Matches::indexed_names() const {
  std::vector<RowName> names;
  for (size_t row = 0; row < model_.paths.size(); ++row) names.push_back(indexed_name(row));
  return names;
}

BadImages Matches::bad_images() const {
  BadImages bad{row_plan_->bad_images(), ""};
  if (options_.skip_bad) {
    for (const auto& [path, cause] : bad.images)
      progress_.warn(std::format("skipped {}: {}", path, cause));
  } else {
    bad.error = refusal_of([&] { row_plan_->refuse_bad("The other images' results are printed"); });
  }
  return bad;
}

}  // namespace chromatex
