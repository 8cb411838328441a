#include "store/model.hpp"

#include <algorithm>
#include <cmath>
#include <format>

#include "core/limits.hpp"
#include "store/checksummed_file.hpp"
#include "store/saved_preparation.hpp"

namespace chromatex {
namespace {

constexpr Format model_format{"chromatex model", 2};

/// The whole-number settings, by their names in the file.
auto settings_of(auto& model) {
  using Entry = std::pair<const char*, decltype(&model.predictor.voters)>;
  return std::array{Entry{"neighbours", &model.predictor.voters},
                    Entry{"expand", &model.predictor.expand}};
}

/// Whether the index fits the model, which is tried on one row.
bool is_consistent(const Model& model) {
  const Predictor& predictor = model.predictor;
  const size_t rows = model.paths.size();
  Embedding probe = predictor.model->embed({1, model.columns.size()}, 1)[0];
  const size_t scores = probe.scores.columns();
  const size_t width = scores + probe.positions.columns();
  const auto fits = [&](const Matrix<float>& points) {
    return points.rows() == rows && points.columns() == width &&
           std::ranges::all_of(points.values(), [](float value) { return std::isfinite(value); });
  };
  const auto is_class = [&](int label) { return size_t(label) < model.classes.size(); };
  const size_t landmarks = predictor.model->landmarks().size();
  const size_t offsets = predictor.calibration.offsets.size();
  const bool index_fits =
      landmarks > 0 ? landmarks == rows && predictor.points.rows() == 0
                    : fits(predictor.points) && (predictor.expand == 0 || fits(predictor.expanded));
  return rows > 0 && index_fits && predictor.voters > 0 && scores <= model.classes.size() &&
         (offsets == 0 || offsets == scores) && model.areas.rows() == rows &&
         model.areas.columns() == 4 &&
         predictor.labels.size() == (model.classes.empty() ? 0 : rows) &&
         std::ranges::all_of(predictor.labels, is_class);
}

/// Version 1 does not name its estimator. Its `lda` and `pca` models are read alike.
std::string metric_of(const H5File& file) {
  if (file.has("options/metric")) return file.read_texts("options/metric").at(0);
  if (file.has("metric/is_blocks")) return "blocks";
  return file.has("metric/part_sizes") ? "lda" : "range";
}

Parameters read_parameters(const H5File& file) {
  Parameters parameters;
  for (const std::string& name : file.members("metric")) {
    parameters.numbers[name] = file.read<double>("metric/" + name);
  }
  if (!file.has("metric_bytes")) return parameters;
  for (const std::string& name : file.members("metric_bytes")) {
    parameters.bytes[name] = file.read_matrix<uint8_t>("metric_bytes/" + name);
  }
  return parameters;
}

/// An older model has no record, but it indexed all of its training rows.
TrainingRecord read_training(const H5File& file, const Model& model) {
  TrainingRecord training{{}, Indices(model.classes.size()), {}};
  if (!file.has("training")) {
    for (int label : model.predictor.labels) ++training.class_rows[label];
    return training;
  }
  training.hashes = file.read<uint64_t>("training/hashes");
  training.class_rows = file.read<int>("training/class_rows");
  if (file.has("training/validation")) {
    for (double rate : file.read<double>("training/validation")) training.validation = rate;
  }
  const auto add = [](size_t sum, int rows) { return sum + static_cast<unsigned>(rows); };
  if (training.class_rows.size() != model.classes.size() ||
      std::ranges::fold_left(training.class_rows, size_t{0}, add) > limits::rows) {
    file.damaged("its record of the training rows is wrong");
  }
  return training;
}

}  // namespace

std::string encode_model(const Model& model) {
  return checksummed_file(model_format, [&](const H5File& file) {
    const Predictor& predictor = model.predictor;
    file.set_text("input", model.from_table ? "table" : "images");
    file.set_text("root", model.root);
    write_preparation(file, model.preparation);
    std::vector<std::string> names;
    std::vector<std::string> settings;
    for (const Column& column : model.columns) {
      names.push_back(column.name);
      settings.push_back(column.settings);
    }
    file.write("names", names);
    file.write("settings", settings);
    for (const auto& [name, value] : settings_of(model)) {
      file.write(std::format("options/{}", name), std::vector{*value});
    }
    file.write("options/metric", std::vector{model.metric});
    file.write("options/familiarity",
               std::vector{predictor.familiarity.distance, predictor.familiarity.novelty});
    file.write("calibration/slope", std::vector{predictor.calibration.slope});
    file.write("calibration/offsets", predictor.calibration.offsets);
    const Parameters parameters = predictor.model->save();
    for (const auto& [name, numbers] : parameters.numbers) file.write("metric/" + name, numbers);
    for (const auto& [name, bytes] : parameters.bytes) file.write("metric_bytes/" + name, bytes);
    file.write("classes", model.classes);
    file.write("training/hashes", model.training.hashes);
    file.write("training/class_rows", model.training.class_rows);
    if (const auto& rate = model.training.validation)
      file.write("training/validation", std::vector{*rate});
    file.write("index/paths", model.paths);
    file.write("index/labels", predictor.labels);
    file.write("index/areas", model.areas);
    file.write("index/points", predictor.points);
    file.write("index/expanded", predictor.expanded);
  });
}

Model load_model(const fs::path& path) {
  if (fs::is_directory(path)) refuse("{} is a folder; name the model.h5 in it", path.string());
  const H5File file = open_checksummed(path, model_format);
  Model model;
  Predictor& predictor = model.predictor;
  model.from_table = file.text("input") == "table";
  model.root = file.text("root");
  model.preparation = read_preparation(file);
  const std::vector<std::string> names = file.read_texts("names");
  const std::vector<std::string> settings = file.read_texts("settings");
  if (names.empty() || names.size() != settings.size() || names.size() > limits::columns) {
    file.damaged("its features are incomplete");
  }
  model.columns = find_columns(names, settings);
  for (const auto& [name, value] : settings_of(model)) {
    const auto field = file.read<int>(std::format("options/{}", name));
    if (field.size() != 1 || field[0] < 0) file.damaged(std::format("its {} is wrong", name));
    *value = field[0];
  }
  const auto familiarity = file.read<double>("options/familiarity");
  if (familiarity.size() != 2) file.damaged("its familiarity is wrong");
  predictor.familiarity = {familiarity[0], familiarity[1]};
  if (file.has("calibration")) {
    const auto slope = file.read<double>("calibration/slope");
    if (slope.size() != 1) file.damaged("its calibration is wrong");
    predictor.calibration = {slope[0], file.read<double>("calibration/offsets")};
  }
  model.metric = metric_of(file);
  const Estimator& estimator = find_estimator(model.metric);
  const Parameters parameters = read_parameters(file);
  try {
    predictor.model = estimator.load(parameters, names.size());
  } catch (const Error& error) {
    file.damaged(error.what());
  }
  model.classes = file.read_texts("classes");
  predictor.classes = model.classes.size();
  model.paths = file.read_texts("index/paths");
  predictor.labels = file.read<int>("index/labels");
  model.areas = file.read_matrix<int>("index/areas");
  predictor.points = file.read_matrix<float>("index/points");
  predictor.expanded = file.read_matrix<float>("index/expanded");
  if (!is_consistent(model)) file.damaged("its index does not fit its metric");
  model.training = read_training(file, model);
  return model;
}

}  // namespace chromatex
