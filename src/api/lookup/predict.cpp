#include <algorithm>
#include <format>
#include <ranges>

#include "api/lookup/map_folder.hpp"
#include "api/lookup/matches.hpp"
#include "api/lookup/tiling.hpp"
#include "image/encode.hpp"
#include "image/gis/class_raster.hpp"
#include "image/gis/polygons.hpp"
#include "parallel/distribute.hpp"
#include "report/tables.hpp"

namespace chromatex {
namespace {

Classification classification_of(Match match) {
  const Neighbour& nearest = match.neighbours.at(0);
  return {match.predicted, nearest.row, nearest.distance, match.unfamiliar,
          std::move(match.probabilities)};
}

/// The commonest class of an image's tiles wins, and among equals that with the closest tile.
class TileVote {
 public:
  explicit TileVote(size_t classes) : votes_(classes), closest_(classes), sums_(classes) {}

  void add(const Match& tile) {
    const Neighbour& nearest = tile.neighbours.at(0);
    Closest& closest = closest_[tile.predicted];
    if (votes_[tile.predicted]++ == 0 || nearest.distance < closest.nearest.distance)
      closest = {nearest, tiles_};
    for (size_t k = 0; k < sums_.size(); ++k) sums_[k] += tile.probabilities[k];
    unfamiliar_ += tile.unfamiliar;
    ++tiles_;
  }

  /// The image's probabilities are the means of its tiles'.
  ImagePrediction result() const {
    const int winner = std::ranges::min(first_indices(votes_.size()), {}, [&](int k) {
      return std::tuple(-votes_[k], closest_[k].nearest.distance, closest_[k].tile);
    });
    const Neighbour& nearest = closest_[winner].nearest;
    ImagePrediction image{{winner, nearest.row, nearest.distance, 2 * unfamiliar_ > tiles_, {}}};
    for (const double sum : sums_) image.probabilities.push_back(float(sum / tiles_));
    image.share = double(votes_[winner]) / tiles_;
    return image;
  }

 private:
  struct Closest {
    Neighbour nearest;
    int tile = 0;
  };

  Indices votes_;
  std::vector<Closest> closest_;
  std::vector<double> sums_;
  int tiles_ = 0;
  int unfamiliar_ = 0;
};

struct MapTask {
  int sample = 0;
  MapPaths paths;
  ClassMap map;
  static auto fields(auto& self) { return std::tie(self.sample, self.paths, self.map); }
};

struct MapOutcome {
  std::string cause;  // why the image is bad
  std::string areas;  // its lines of areas.csv
  static auto fields(auto& self) { return std::tie(self.cause, self.areas); }
};

/// Passes a tiled image's vote and then its tiles to the sink, and returns its map.
ClassMap pass_tiles(const Matches& matches, int sample, const std::string& picture,
                    const PredictionSink& sink) {
  const RowPlan& row_plan = matches.row_plan();
  const Range rows = row_plan.rows_of(sample);
  ClassMap map{row_plan.grid(sample), {}};
  map.cells.resize(map.grid.count());
  TileVote vote(matches.model().classes.size());
  for (size_t row = rows.begin; row < rows.end; ++row) {
    const RowMatch tile = matches[row];
    if (tile.state != RowState::done) continue;
    const Match& match = tile.match;
    vote.add(match);
    map.cells[row_plan.tile_of(row)] = {match.predicted, match.probabilities[match.predicted]};
  }
  ImagePrediction image = vote.result();
  image.path = row_plan.sample_at(rows.begin).path;
  image.map = picture;
  sink.image(image);
  for (size_t row = rows.begin; row < rows.end; ++row) {
    RowMatch tile = matches[row];
    if (tile.state == RowState::done)
      sink.tile({classification_of(std::move(tile.match)), row_plan.named_area(row)});
  }
  return map;
}

MapOutcome write_map(const Matches& matches, const MapTask& task) {
  const auto& [sample, paths, map] = task;
  const std::vector<std::string>& classes = matches.model().classes;
  PreparedImage image = matches.row_plan().open(sample);
  MapOutcome outcome;
  Image thumbnail;
  outcome.cause = refusal_of([&] { thumbnail = image.thumbnail(longest_map_side); });
  if (!outcome.cause.empty()) return outcome;
  write_file(paths.picture,
             encode_png(draw_class_map(thumbnail.view(), image.bounds(), map, classes).view()));
  if (paths.polygons.empty()) return outcome;

  const Placing placing(image.source(), matches.row_plan().preparation());
  write_file(paths.polygons, encode_geojson(map, placing, classes));
  if (has_gdal()) {
    write_file(paths.classes, encode_class_raster(map, placing, classes));
    write_file(paths.probabilities, encode_probability_raster(map, placing));
  }
  const auto [cells, areas, unit] = measure_areas(map, classes.size(), placing, image.header());
  const double total = std::ranges::fold_left(cells, 0.0, std::plus());
  for (size_t label = 0; label < classes.size(); ++label) {
    if (cells[label] == 0) continue;
    outcome.areas += csv_line(matches.row_plan().input().dataset.samples[sample].path,
                              classes[label], cells[label], double(cells[label]) / total,
                              std::format("{:.10g}", areas[label]), unit);
  }
  return outcome;
}

/// Rank 0 passes on the predictions in order. It pauses whenever it has gathered enough maps, and
/// all ranks write those.
class PredictionWriter {
 public:
  PredictionWriter(const Context& context, const PredictOptions& options, Matches& matches)
      : context_(context), matches_(matches), maps_by_default_(options.maps_by_default) {
    if (options.maps.empty() || row_plan_.preparation().tile == 0) return;
    context.comm.on_root([&] { folder_.emplace(options.maps, row_plan_.input().dataset); });
    if (!has_gdal() && !maps_by_default_)
      context.progress.warn("This chromatex was built without GDAL, so the maps get no .tif files");
  }

  void write(const PredictionSink& sink) {
    const Communicator& comm = context_.comm;
    comm.on_root([&] {
      sink.begin(
          {matches_.model().classes, matches_.indexed_names(), row_plan_.preparation().tile > 0});
    });
    while (true) {
      const std::vector<MapTask> tasks = comm.from_root([&] { return pass_images(sink); });
      if (tasks.empty()) break;
      write_maps(tasks);
    }
    comm.on_root([&] {
      if (folder_) folder_->write_areas(context_.progress);
    });
  }

 private:
  /// Returns no maps once all images are passed.
  std::vector<MapTask> pass_images(const PredictionSink& sink) {
    const Input& input = row_plan_.input();
    std::vector<MapTask> tasks;
    size_t bytes = 0;
    while (next_ < std::ssize(input.dataset.samples) && bytes < context_.memory / 32) {
      const int sample = next_++;
      if (row_plan_.bad.contains(sample)) continue;
      if (row_plan_.preparation().tile == 0) {
        const size_t row = row_plan_.rows_of(sample).begin;
        sink.image({classification_of(matches_[row].match), row_plan_.sample_at(row).path});
        continue;
      }
      const bool picture_only =
          maps_by_default_ && !is_slide_or_scene(input.scan.facts[sample].header);
      MapTask task{sample, folder_ ? folder_->claim(sample, picture_only) : MapPaths(), {}};
      task.map = pass_tiles(matches_, sample, task.paths.picture, sink);
      if (!folder_) continue;
      bytes += 1024 + task.map.cells.size() * sizeof(MapCell);
      tasks.push_back(std::move(task));
    }
    return tasks;
  }

  void write_maps(const std::vector<MapTask>& tasks) {
    size_t largest = 0;
    for (const MapTask& task : tasks) {
      const ImageHeader& header = row_plan_.input().scan.facts[task.sample].header;
      largest = std::max(largest, bytes_to_read(header) + 16 * task.map.cells.size());
    }
    std::vector<MapOutcome> outcomes(tasks.size());
    const auto run = [&](size_t task, const Emit& emit) {
      throw_if_stopped();
      emit(pack(write_map(matches_, tasks[task])));
    };
    const auto take = [&](size_t task, std::string_view bytes) {
      outcomes[task] = unpack<MapOutcome>(bytes);
      context_.progress.advance(1);
    };
    context_.progress.begin("writing maps", double(tasks.size()), "images");
    distribute(context_.comm, {tasks.size(), context_.tasks_in_memory(largest), run, take});
    context_.progress.end();
    context_.comm.on_root([&] {
      for (const auto& [task, outcome] : std::views::zip(tasks, outcomes)) {
        if (!outcome.cause.empty()) matches_.mark_bad(task.sample, outcome.cause);
        if (!outcome.areas.empty()) folder_->keep_areas(task.paths, outcome.areas);
      }
    });
  }

  const Context& context_;
  Matches& matches_;
  bool maps_by_default_;
  const RowPlan& row_plan_ = matches_.row_plan();
  std::optional<MapFolder> folder_;
  int next_ = 0;
};

}  // namespace

BadImages predict(const Context& context, const PredictOptions& options,
                  const PredictionSink& sink) {
  const ContextScope scope(context);
  const auto check = [&](const Model& model) {
    if (!model.classes.empty()) return;
    refuse("{} was built without labels, so it cannot predict; use `query`",
           options.model.string());
  };
  const auto adapt = [&](Preparation& preparation, const Model& model, const Input& input) {
    choose_tiling(preparation, options, model, input);
  };
  Matches matches(context, options, check, adapt);
  // It makes the folder, so that one that cannot be written is refused before the long work.
  PredictionWriter writer(context, options, matches);
  const bool resumes = !options.maps.empty() && matches.row_plan().preparation().tile > 0;
  matches.search({.progress_folder = resumes ? options.maps / ".progress" : ""});
  writer.write(sink);
  BadImages bad;
  context.comm.on_root([&] {
    bad = matches.bad_images();
    // After an error, the user mends a file and runs the command again.
    if (bad.error.empty()) matches.discard_progress();
  });
  return bad;
}

}  // namespace chromatex
