#include <algorithm>
#include <format>

#include "api/matches.hpp"
#include "dataset/image_tree.hpp"
#include "evaluation/scores.hpp"
#include "image/class_map.hpp"
#include "image/encode.hpp"
#include "parallel/distribute.hpp"
#include "parallel/threads.hpp"

namespace chromatex {
namespace {

struct ClassMap {
  int sample = 0;
  std::string path;
  Indices labels;
  static auto fields(auto& self) { return std::tie(self.sample, self.path, self.labels); }
};

Classification classification_of(const Match& match) {
  const Neighbour& nearest = match.neighbours[0];
  return {match.predicted, nearest.row, nearest.distance, match.unfamiliar, match.probabilities};
}

/// Gives an image the vote of its tiles, and the mean of their probabilities.
void take_vote(ImagePrediction& image) {
  std::vector<Prediction> votes;
  std::vector<double> sums(image.tiles[0].probabilities.size());
  for (const TilePrediction& tile : image.tiles) {
    votes.push_back({0, tile.label, tile.nearest, tile.distance, tile.unfamiliar, {}});
    for (size_t k = 0; k < sums.size(); ++k) sums[k] += tile.probabilities[k];
  }
  const ImageVote winner = vote_of_tiles(votes);
  static_cast<Classification&>(image) =
      *std::ranges::min_element(image.tiles, {}, [&](const TilePrediction& tile) {
        return std::pair(tile.label != winner.predicted, tile.distance);
      });
  image.share = winner.share;
  image.unfamiliar = 2 * std::ranges::count(votes, true, &Prediction::unfamiliar) > ssize(votes);
  for (size_t k = 0; k < sums.size(); ++k) image.probabilities[k] = sums[k] / votes.size();
}

/// The number keeps images of one name, from different folders, apart.
std::string map_path(const fs::path& folder, int sample, const std::string& image) {
  return folder / std::format("{}-{}.png", sample + 1, fs::path(image).stem().string());
}

/// Fills `result`, and returns the maps to draw.
std::vector<ClassMap> collect_predictions(const Matches& matches, const fs::path& map_folder,
                                          Predictions& result) {
  const RowPlan& row_plan = matches.row_plan();
  result = {matches.model().classes,
            matches.indexed_names(),
            row_plan.preparation().tile > 0,
            {},
            matches.bad_images()};
  std::vector<ClassMap> maps;
  for (int sample : first_indices(row_plan.input().dataset.samples.size())) {
    if (row_plan.bad.contains(sample)) continue;
    const Range rows = row_plan.rows_of(sample);
    ImagePrediction& image = result.images.emplace_back();
    image.path = row_plan.input().dataset.samples[sample].path;
    if (!result.tiled) {
      static_cast<Classification&>(image) = classification_of(matches[rows.begin]);
      continue;
    }
    Indices labels(row_plan.grid(sample).count(), -1);
    for (size_t row = rows.begin; row < rows.end; ++row) {
      if (matches[row].neighbours.empty()) continue;
      image.tiles.push_back({classification_of(matches[row]), row_plan.named_area(row)});
      labels[row_plan.tile_of(row)] = matches[row].predicted;
    }
    take_vote(image);
    if (map_folder.empty()) continue;
    image.map = map_path(map_folder, sample, image.path);
    maps.push_back({sample, image.map, std::move(labels)});
  }
  return maps;
}

}  // namespace

Predictions predict(const Context& context, const PredictOptions& options) {
  const ContextScope scope(context);
  const Communicator& comm = context.comm;
  const Matches matches(context, options, [&](const Model& model) {
    if (model.classes.empty()) {
      refuse("{} was built without labels, so it cannot predict; use `query`",
             options.model.string());
    }
    const bool tiled = model.preparation.tile > 0 && !options.table;
    if (!tiled && !options.maps.empty() && !options.maps_by_default) {
      refuse("--maps needs tiles, but {} gives one class to each {}", options.model.string(),
             options.table || model.from_table ? "row of a table" : "whole image");
    }
    return 1;
  });
  Predictions result;
  const std::vector<ClassMap> maps =
      comm.from_root([&] { return collect_predictions(matches, options.maps, result); });
  comm.on_root([&] {
    // A folder that was already there may hold the user's images.
    if (maps.empty() || fs::is_directory(options.maps)) return;
    make_folder(options.maps);
    write_file(options.maps / not_data_mark, "");
  });
  const RowPlan& row_plan = matches.row_plan();
  size_t largest = 0;
  for (const ClassMap& map : maps) {
    largest = std::max(largest, bytes_to_read(row_plan.input().scan.facts[map.sample].header));
  }
  const auto draw = [&](size_t task, const Emit&) {
    const auto& [sample, path, labels] = maps[task];
    PreparedImage file = row_plan.open(sample);
    const Image image = file.read(file.bounds());
    write_file(path, encode_png(draw_class_map(image.view(), row_plan.grid(sample), labels,
                                               matches.model().classes)
                                    .view()));
  };
  distribute(comm, {maps.size(), context.tasks_in_memory(largest), draw, {}});
  return result;
}

}  // namespace chromatex
