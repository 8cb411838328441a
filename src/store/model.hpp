#pragma once

#include <string>
#include <vector>

#include "core/files.hpp"
#include "features/registry.hpp"
#include "image/preparation.hpp"
#include "models/metric.hpp"

namespace chromatex {

/// Beyond either, nothing in training is close to a row.
struct Familiarity {
  double distance = 0;
  double novelty = 0;

  bool exceeded_by(double nearest, double row_novelty) const {
    return nearest > distance || row_novelty > novelty;
  }
};

/// All that `predict` and `query` need.
struct Model {
  bool from_table = false;
  Preparation preparation;
  std::vector<Column> columns;  // the metric's inputs, and nothing else
  Metric metric;
  int neighbours = 1;
  int expand = 0;
  Familiarity familiarity;

  std::string root;  // where `paths` started, for drawing results
  std::vector<std::string> classes;
  std::vector<std::string> paths;  // of the indexed rows
  Indices labels;                  // positions in `classes`; empty without labels
  Matrix<int> areas;               // x, y, width and height of each row in its prepared image
  Matrix<float> points;
  Matrix<float> expanded;  // `points` after query expansion, if that is on

  /// The nearest indexed rows for rows with the model's columns, and each row's strangeness.
  std::pair<Matrix<Neighbour>, std::vector<float>> search(Matrix<float> rows, size_t count) const;
};

/// The bytes of model.h5.
std::string encode_model(const Model& model);
Model load_model(const fs::path& path);

}  // namespace chromatex
