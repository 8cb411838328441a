#include "api/lookup/matches.hpp"

#include <algorithm>
#include <format>
#include <set>

#include "api/image_list.hpp"
#include "api/planning/row_facts.hpp"
#include "core/text.hpp"
#include "dataset/table.hpp"
#include "extraction/extract_rows.hpp"
#include "extraction/thumbnailer.hpp"
#include "parallel/distribute.hpp"

namespace chromatex {
namespace {

/// What a rank sends to rank 0 about some rows.
struct MatchedBatch {
  Indices rows;
  std::string records;
  std::map<int, std::string> causes;  // by row, for bad images
  static auto fields(auto& self) { return std::tie(self.rows, self.records, self.causes); }
};

MatchedBatch match_batch(const Model& model, const RowCoder& coder, std::span<ExtractedRow> batch) {
  const auto is_done = [](const ExtractedRow& row) { return row.state == RowState::done; };
  Matrix<float> values(std::ranges::count_if(batch, is_done), model.columns.size());
  for (size_t next = 0; const ExtractedRow& row : batch) {
    if (is_done(row)) std::ranges::copy(row.values, values.row(next++).begin());
  }
  std::vector<Match> matches;
  if (values.rows() > 0) matches = model.predictor.predict(std::move(values), coder.depth());
  MatchedBatch result;
  for (size_t next = 0; ExtractedRow& row : batch) {
    Match match = is_done(row) ? std::move(matches[next++]) : Match();
    result.rows.push_back(row.row);
    result.records += coder.encode(
        row.row, {row.state, std::move(match), row.pixel_hash, std::move(row.signature)});
    if (row.state == RowState::missing) result.causes[row.row] = row.cause;
  }
  return result;
}

bool is_listing(const std::vector<std::string>& inputs) {
  const std::string extension = lower_case(fs::path(inputs[0]).extension().string());
  return inputs.size() == 1 && (extension == ".csv" || extension == ".tsv" || extension == ".txt");
}

/// Says which of the options have nothing to act on in this input.
void warn_of_unused(const LookupOptions& options, const Input& input, Progress& progress) {
  const auto is_deep = [](const FileFacts& file) { return file.header.sixteen_bit; };
  if (options.preparation.bit_depth > 0 && std::ranges::none_of(input.scan.facts, is_deep))
    progress.warn("--bit-depth has no effect, because no input is a 16-bit image");
  if (options.preparation.mask != MaskOptions() && input.scan.masks.empty())
    progress.warn(
        "--mask-value and --mask-orientation have no effect, because no input has a mask");
  if (options.skip_bad && !input.table.empty())
    progress.warn("--skip-bad has no effect on a table");
}

Rectangle indexed_area_of(const Model& model, size_t row) {
  const std::span<const int> area = model.areas.row(row);
  return {area[0], area[1], area[2], area[3]};
}

}  // namespace

RowName indexed_name_of(const Model& model, size_t row) {
  return {model.paths[row], model.classes.empty() ? "" : model.classes[model.predictor.labels[row]],
          model.preparation.tile > 0 ? std::optional(indexed_area_of(model, row)) : std::nullopt};
}

Matches::Matches(const Context& context, const LookupOptions& options,
                 const std::function<void(const Model&)>& check, const Adapt& adapt)
    : context_(context), options_(options) {
  const Communicator& comm = context.comm;
  bool table = false;
  comm.agree([&] {
    model_ = options.loaded ? *options.loaded : load_model(options.model);
    check(model_);
    if (options.inputs.empty()) refuse("no input was given");
    table = options.table || model_.from_table;
    if (table && options.inputs.size() != 1) refuse("give one CSV of features");
    if (model_.from_table && !options.table && !is_listing(options.inputs)) {
      refuse("{} was trained on a feature table, so it takes a CSV with the same columns",
             options.model.string());
    }
  });
  const auto list = [&] {
    if (options.labelled) return load_dataset(options.inputs[0], options.dataset);
    if (!is_listing(options.inputs)) return list_images(options.inputs, options.dataset);
    Dataset dataset = load_dataset(options.inputs[0], options.dataset);
    // A manifest that served for training is mapped whole, and not only where it is annotated.
    std::set<std::pair<std::string, std::string>> annotated;
    std::erase_if(dataset.samples, [&](const Sample& sample) {
      return !sample.annotations.empty() && !annotated.emplace(sample.path, sample.mask).second;
    });
    for (Sample& sample : dataset.samples) sample.annotations.clear();
    return dataset;
  };
  const Tolerance tolerance{!options.labelled, !options.labelled};
  FeatureChoice features;
  for (const Column& column : model_.columns) features.only.push_back(column.name);
  input_ = table ? read_table_input(comm, options.inputs[0], options.dataset, features, tolerance,
                                    context.progress)
           : options.images ? read_image_list(context, *options.images)
                            : read_image_input(context, list, tolerance);
  warn_of_unused(options, input_, context.progress);
  Preparation preparation;
  comm.agree([&] {
    if (!table) preparation = overridden(model_.preparation, options.preparation);
    if (options.own_scale) {
      preparation.level = options.preparation.level;
      preparation.mpp = preparation.model_mpp = 0;
    }
    if (adapt) adapt(preparation, model_, input_);
  });
  if (preparation.needs_depth()) detect_bit_depth(context, input_.dataset, input_.scan);
  row_plan_ = plan_rows(context, input_, preparation);
}

void Matches::search(const MatchOptions& options) {
  const Communicator& comm = context_.comm;
  RowMatch largest;
  largest.match.neighbours.resize(std::min(options.depth, model_.paths.size()));
  largest.match.probabilities.resize(model_.classes.size());
  largest.signature.resize(options.signatures ? signature_bytes : 0);
  const Fingerprint model = comm.from_root([&] {
    if (options.progress_folder.empty()) return Fingerprint();
    return Fingerprint::of(options_.loaded ? encode_model(model_) : read_file(options_.model));
  });
  const RowCoder coder(*row_plan_, model, largest);
  Indices rows = comm.from_root([&] {
    return store_.emplace(coder, options.progress_folder, context_.memory / 16).resume();
  });
  const size_t kept = row_plan_->rows() - rows.size();
  if (kept > 0) {
    context_.progress.note(
        std::format("Resuming: {} of {} rows are done already.", kept, row_plan_->rows()));
  }
  context_.progress.begin("matching", double(row_plan_->rows()), "rows", double(kept));
  if (input_.table.empty()) {
    search_images(coder, std::move(rows));
  } else {
    search_table(coder);
  }
  context_.progress.end();
}

void Matches::search_images(const RowCoder& coder, Indices rows) {
  std::optional<ColumnExtractor> extractor;
  context_.comm.agree([&] { extractor.emplace(model_.columns); });
  std::map<int, std::string> causes;  // by row
  ExtractionJob job;
  job.rows = std::move(rows);
  job.extractor = [&](size_t) -> auto& { return *extractor; };
  job.encode = [&](std::vector<ExtractedRow>& batch) {
    return pack(match_batch(model_, coder, batch));
  };
  job.take = [&](std::string_view bytes) {
    const auto batch = unpack<MatchedBatch>(bytes);
    store_->put(batch.rows, batch.records);
    causes.insert_range(batch.causes);
    context_.progress.advance(double(batch.rows.size()));
  };
  extract_rows(context_, *row_plan_, job);
  if (!context_.comm.is_root()) return;
  row_plan_->mark_bad_rows(causes);
  mark_fully_masked(*row_plan_, store_->states());
}

// Each rank reads and matches an even share of the rows. Faults are judged for the whole file.
void Matches::search_table(const RowCoder& coder) {
  const Communicator& comm = context_.comm;
  const TableLayout& layout = input_.table_layout;
  std::map<std::string_view, int> positions;
  for (const std::string& name : layout.names) positions.emplace(name, positions.size());
  Indices places;
  for (const Column& column : model_.columns) places.push_back(positions.at(column.name));
  const size_t batch_rows = std::clamp<size_t>(context_.memory / 64 / places.size(), 16, 2048);
  const size_t shares = std::min<size_t>(comm.size(), layout.lines.size());

  const auto run = [&](size_t share, const Emit& emit) {
    TableLayout part = layout;
    part.lines.resize(layout.lines.size() * (share + 1) / shares);
    TableCursor cursor{layout.lines.size() * share / shares, NumberReader(layout.separator), {}};
    std::vector<ExtractedRow> batch;
    const auto send = [&](std::optional<TableCursor> end) {
      emit(pack(std::pair(match_batch(model_, coder, batch), std::move(end))));
      batch.clear();
      throw_if_stopped();
    };
    refusal_of([&] {
      const auto take = [&](size_t row, std::span<const float> values) {
        ExtractedRow& added =
            batch.emplace_back(int(row), RowState::done, PixelHash(), pick(values, places), "");
        added.pixel_hash.picture = added.pixel_hash.region = hash_of_values(added.values);
        if (batch.size() == batch_rows) send(std::nullopt);
      };
      read_table(input_.table, part, take, &cursor);
    });
    send(cursor);
  };
  std::map<size_t, TableCursor> ends;
  const auto take = [&](size_t share, std::string_view bytes) {
    const auto [batch, end] = unpack<std::pair<MatchedBatch, std::optional<TableCursor>>>(bytes);
    store_->put(batch.rows, batch.records);
    if (end) ends[share] = *end;
    context_.progress.advance(double(batch.rows.size()));
  };
  distribute(comm, {shares, 1, run, take});
  comm.on_root([&] {
    TableCursor whole = ends[0];
    for (size_t share = 1; share < shares; ++share) whole.append(ends[share]);
    // After a bad cell, reading from the start lists the faults as one rank would.
    if (std::ranges::contains(store_->states(), RowState::missing)) whole = {};
    read_table(input_.table, layout, [](size_t, std::span<const float>) {}, &whole);
    if (std::ranges::contains(store_->states(), RowState::missing))
      refuse("{} changed while the job ran", input_.table.string());
  });
}

RowMatch Matches::operator[](size_t row) const {
  return row_plan_->bad.contains(row_plan_->sample_of(row)) ? RowMatch() : store_->get(row);
}

Rectangle Matches::indexed_area(size_t row) const { return indexed_area_of(model_, row); }

RowName Matches::indexed_name(size_t row) const { return indexed_name_of(model_, row); }

std::vector<RowName> Matches::indexed_names() const {
  std::vector<RowName> names;
  for (size_t row = 0; row < model_.paths.size(); ++row) names.push_back(indexed_name(row));
  return names;
}

Evidence Matches::evidence() const {
  const auto rows = static_cast<int>(row_plan_->rows());
  Evidence evidence;
  evidence.name = [this, rows](int row) {
    return row < rows ? row_plan_->name(row) : indexed_name(row - rows);
  };
  if (!input_.table.empty()) return evidence;
  const auto of_input = std::make_shared<Thumbnailer>(context_, row_plan_->preparation());
  const auto of_index = std::make_shared<Thumbnailer>(context_, model_.preparation);
  evidence.picture = [=, this](int row, int side) {
    if (row < rows)
      return (*of_input)(input_.dataset.root / row_plan_->sample_at(row).path,
                         row_plan_->named_area(row), side);
    return (*of_index)(fs::path(model_.root) / model_.paths[row - rows], indexed_area(row - rows),
                       side);
  };
  return evidence;
}

BadImages Matches::bad_images() const {
  BadImages bad{row_plan_->bad_images(), ""};
  if (options_.skip_bad) {
    for (const auto& [path, cause] : bad.images)
      context_.progress.warn(std::format("skipped {}: {}", path, cause));
  } else {
    bad.error = refusal_of([&] { row_plan_->refuse_bad("The other images' results are printed"); });
  }
  return bad;
}

}  // namespace chromatex
