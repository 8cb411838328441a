#include "store/model.hpp"

#include <algorithm>
#include <cmath>
#include <format>

#include "core/limits.hpp"
#include "store/checksummed_file.hpp"
#include "store/saved_preparation.hpp"

namespace chromatex {
namespace {

constexpr Format model_format{"chromatex model", 1};

/// The whole-number settings, by their names in the file.
auto settings_of(auto& model) {
  using Setting = std::pair<const char*, decltype(&model.neighbours)>;
  return std::array{Setting{"neighbours", &model.neighbours}, Setting{"expand", &model.expand}};
}

bool is_consistent(const Model& model) {
  const size_t rows = model.paths.size();
  const auto fits = [&](const Matrix<float>& points) {
    return points.rows() == rows && points.columns() == model.metric.dimensions() &&
           std::all_of(points.values().begin(), points.values().end(),
                       [](float value) { return std::isfinite(value); });
  };
  const auto is_class = [&](int label) { return size_t(label) < model.classes.size(); };
  return rows > 0 && fits(model.points) && (model.expand == 0 || fits(model.expanded)) &&
         model.neighbours > 0 && model.areas.rows() == rows && model.areas.columns() == 4 &&
         (model.labels.empty() || model.labels.size() == rows) &&
         std::all_of(model.labels.begin(), model.labels.end(), is_class);
}

}  // namespace

std::pair<Matrix<Neighbour>, std::vector<float>> Model::search(Matrix<float> rows,
                                                               size_t count) const {
  Embedding embedding = metric.embed(std::move(rows));
  Matrix<float>& queries = embedding.points[0];
  if (expand > 0) queries = metric.expand(queries, points, expand);
  return {metric.nearest(queries, expand > 0 ? expanded : points, count),
          std::move(embedding.novelty)};
}

std::string encode_model(const Model& model) {
  return checksummed_file(model_format, [&](const H5File& file) {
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
    file.write("options/familiarity",
               std::vector{model.familiarity.distance, model.familiarity.novelty});
    for (const auto& [name, field] : model.metric.save()) file.write("metric/" + name, field);
    file.write("classes", model.classes);
    file.write("index/paths", model.paths);
    file.write("index/labels", model.labels);
    file.write("index/areas", model.areas);
    file.write("index/points", model.points);
    file.write("index/expanded", model.expanded);
  });
}

Model load_model(const fs::path& path) {
  if (fs::is_directory(path)) refuse("{} is a folder; name the model.h5 in it", path.string());
  const H5File file = open_checksummed(path, model_format);
  Model model;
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
  model.familiarity = {familiarity[0], familiarity[1]};
  Record metric;
  for (const std::string& name : file.members("metric")) {
    metric[name] = file.read<double>("metric/" + name);
  }
  try {
    model.metric = Metric::load(metric, names.size());
  } catch (const Error& error) {
    file.damaged(error.what());
  }
  model.classes = file.read_texts("classes");
  model.paths = file.read_texts("index/paths");
  model.labels = file.read<int>("index/labels");
  model.areas = file.read_matrix<int>("index/areas");
  model.points = file.read_matrix<float>("index/points");
  model.expanded = file.read_matrix<float>("index/expanded");
  if (!is_consistent(model)) file.damaged("its index does not fit its metric");
  return model;
}

}  // namespace chromatex
