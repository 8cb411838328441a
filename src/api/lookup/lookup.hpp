#pragma once

#include <functional>
#include <optional>

#include "dataset/data_options.hpp"
#include "extraction/row_name.hpp"
#include "parallel/context.hpp"
#include "store/model.hpp"

// New images against a saved model. All ranks call these, and only rank 0's result is filled.
namespace chromatex {

struct ImageList;

struct LookupOptions {
  fs::path model;
  std::vector<std::string> inputs;  // images and folders, or one manifest or table
  bool table = false;
  bool skip_bad = false;
  /// What is set here takes the place of the model's own. Only `predict` reads the tile and stride.
  Preparation preparation = {};
  bool own_scale = false;  // whether images are read at `preparation.level`, even if that is 0
  DataOptions dataset = {};
  bool labelled = false;  // whether the one input is a data set whose labels are needed
  /// For a caller on one rank: the model if it is read already, and images in place of `inputs`.
  const Model* loaded = nullptr;
  const ImageList* images = nullptr;
};

RowName indexed_name_of(const Model& model, size_t row);

/// The images that gave no result. They do not stop the others.
struct BadImages {
  std::vector<BadImage> images;
  /// The error to end with, once the other results are safe. Empty if they are to be skipped.
  std::string error;
};

struct PredictOptions : LookupOptions {
  fs::path maps = {};  // the folder for maps of tiled images; empty for none
  /// Whether `maps` is only a default, so that a model without tiles need not be refused, and an
  /// image that is no slide or scene gets only a picture.
  bool maps_by_default = false;
};

/// What the model says of an image, a tile or a table's row.
struct Classification {
  int label = 0;    // a position in PredictionHeader::classes
  int nearest = 0;  // a position in PredictionHeader::indexed
  float distance = 0;
  bool unfamiliar = false;
  std::vector<float> probabilities;  // one for each class
};

struct TilePrediction : Classification {
  Rectangle area;
};

/// With tiles, the class is their vote, and the nearest row is that of the closest agreeing tile.
struct ImagePrediction : Classification {
  std::string path = {};
  double share = 1;      // of the tiles that agree with the vote
  std::string map = {};  // the picture of its map, or empty
};

/// What all predictions of a run refer to.
struct PredictionHeader {
  std::vector<std::string> classes;
  std::vector<RowName> indexed;  // the training rows that the model keeps
  bool tiled = false;
};

/// Takes predictions one at a time, on rank 0, so that they need not fit in memory.
struct PredictionSink {
  std::function<void(const PredictionHeader&)> begin;
  /// Images come in the order of the input, each followed by its tiles.
  std::function<void(const ImagePrediction&)> image;
  std::function<void(const TilePrediction&)> tile;
};

BadImages predict(const Context& context, const PredictOptions& options,
                  const PredictionSink& sink);

struct QueryOptions : LookupOptions {
  int top = 20;
  fs::path sheet = {};  // the contact sheet; empty for none
};

struct QueryAnswer {
  RowName query;
  std::vector<Neighbour> neighbours;  // indexed rows, nearest first
};

/// Takes answers one at a time, on rank 0, after the names of the indexed rows.
struct QuerySink {
  std::function<void(std::vector<RowName> indexed)> begin;
  std::function<void(const QueryAnswer&)> answer;
};

BadImages query(const Context& context, const QueryOptions& options, const QuerySink& sink);

}  // namespace chromatex
