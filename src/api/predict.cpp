#include <algorithm>
#include <format>

#include "api/matches.hpp"
#include "core/text.hpp"
#include "dataset/image_tree.hpp"
#include "evaluation/scores.hpp"
#include "image/class_map.hpp"
#include "image/encode.hpp"
#include "parallel/distribute.hpp"
#include "parallel/threads.hpp"
#include "report/tables.hpp"

namespace chromatex {
namespace {

struct ClassMap {
  int sample = 0;
  std::string path;
  Indices labels;
  static auto fields(auto& self) { return std::tie(self.sample, self.path, self.labels); }
};

std::vector<Prediction> predictions_for(const Matches& matches, Range rows) {
  std::vector<Prediction> predictions;
  for (size_t row = rows.begin; row < rows.end; ++row) {
    const Match& match = matches[row];
    if (match.neighbours.empty()) continue;
    const Neighbour& nearest = match.neighbours[0];
    predictions.push_back({int(row), match.predicted, nearest.row, nearest.distance,
                           match.unfamiliar, match.probabilities});
  }
  return predictions;
}

/// The number keeps images of one name, from different folders, apart.
std::string map_path(const fs::path& folder, int sample, const std::string& image) {
  return folder / std::format("{}-{}.png", sample + 1, fs::path(image).stem().string());
}

std::vector<ClassMap> print_predictions(const Matches& matches, const fs::path& map_folder) {
  const RowPlan& row_plan = matches.row_plan();
  const std::vector<std::string>& classes = matches.model().classes;
  const bool tiled = row_plan.preparation().tile > 0;
  std::vector<ClassMap> maps;
  print_result(tiled ? "path,label,nearest,distance,unfamiliar,x,y,share,map\n"
                     : "path,label,nearest,distance,unfamiliar\n");
  for (int sample : first_indices(row_plan.input().dataset.samples.size())) {
    if (row_plan.bad.contains(sample)) continue;
    const std::string& path = row_plan.input().dataset.samples[sample].path;
    const auto line = [&](const Prediction& prediction) {
      return std::format("{},{},{},{},{:d}", csv_cell(path),
                         csv_cell(classes[prediction.predicted]),
                         csv_cell(row_path(matches.indexed_name(prediction.nearest))),
                         prediction.distance, prediction.unfamiliar);
    };
    const Range rows = row_plan.rows_of(sample);
    const std::vector<Prediction> predictions = predictions_for(matches, rows);
    if (!tiled) {
      print_result(line(predictions[0]) + "\n");
      continue;
    }
    // The vote's line comes first, with the closest tile that agrees.
    const ImageVote winner = vote_of_tiles(predictions);
    Prediction overall = std::ranges::min(predictions, {}, [&](const Prediction& tile) {
      return std::pair(tile.predicted != winner.predicted, tile.distance);
    });
    overall.unfamiliar = 2 * std::ranges::count(predictions, true, &Prediction::unfamiliar) >
                         std::ssize(predictions);
    ClassMap map{sample, map_folder.empty() ? "" : map_path(map_folder, sample, path),
                 Indices(row_plan.grid(sample).count(), -1)};
    std::string lines =
        std::format("{},,,{},{}\n", line(overall), winner.share, csv_cell(map.path));
    for (const Prediction& tile : predictions) {
      const Rectangle area = row_plan.area(tile.row);
      lines += std::format("{},{},{},,\n", line(tile), area.x, area.y);
      map.labels[row_plan.tile_of(tile.row)] = tile.predicted;
    }
    print_result(lines);
    if (!map.path.empty()) maps.push_back(std::move(map));
  }
  return maps;
}

}  // namespace

void predict(const Context& context, const LookupOptions& options) {
  const ContextScope scope(context);
  const Communicator& comm = context.comm;
  Matches matches(context, options, [&](const Model& model) {
    if (model.classes.empty()) {
      refuse("{} was built without labels, so it cannot predict; use `query`",
             options.model.string());
    }
    return 1;
  });
  const std::vector<ClassMap> maps =
      comm.from_root([&] { return print_predictions(matches, options.maps); });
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
  matches.account_for_bad_images();
}

}  // namespace chromatex
