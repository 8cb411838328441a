#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/files.hpp"
#include "features/registry.hpp"
#include "image/preparation.hpp"
#include "models/predictor.hpp"

namespace chromatex {

/// What `evaluate` needs to know about a model's training.
struct TrainingRecord {
  /// Ascending: the PixelHash::region of each training image, or a hash of each table row's values
  /// in the model's columns. It is empty if the model cannot tell its training rows.
  std::vector<uint64_t> hashes;
  Indices class_rows;                // the number of training rows of each class
  std::optional<double> validation;  // the cross-validated accuracy
};

/// All that `predict` and `query` need.
struct Model {
  bool from_table = false;
  Preparation preparation;
  std::vector<Column> columns;  // what the predictor reads, and nothing else
  std::string metric;           // the name of the Estimator
  Predictor predictor;

  std::string root;  // where `paths` started, for drawing results
  std::vector<std::string> classes;
  std::vector<std::string> paths;  // of the indexed rows
  Matrix<int> areas;  // x, y, width and height of each indexed row in its prepared image
  TrainingRecord training;
};

/// The bytes of model.h5.
std::string encode_model(const Model& model);
Model load_model(const fs::path& path);

}  // namespace chromatex
