#include "selection/search_state.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "core/error.hpp"
#include "core/limits.hpp"

namespace chromatex {
namespace {

/// Reads a record's fields, and refuses those that are missing or out of range.
struct StateReader {
  const Record& record;

  const std::vector<double>& numbers(const char* name) const {
    require_state(record.contains(name), name);
    for (double value : record.at(name)) require_state(std::isfinite(value), name);
    return record.at(name);
  }

  const std::vector<double>& whole_numbers(const char* name, double most) const {
    for (double value : numbers(name)) {
      require_state(value >= 0 && value <= most && value == std::floor(value), name);
    }
    return record.at(name);
  }

  int64_t whole_number(const char* name, double most) const {
    require_state(whole_numbers(name, most).size() == 1, name);
    return static_cast<int64_t>(record.at(name)[0]);
  }

  Indices features(const char* name) const {
    return whole_numbers(name, limits::columns) | std::ranges::to<Indices>();
  }
};

void write_path(const SubsetPath& path, Record& record) {
  for (const char* name : {"scores", "removed", "added", "change_sizes"}) record[name] = {};
  for (const auto& [score, size, removed, added] : path.steps()) {
    record["scores"].push_back(score);
    record["removed"].append_range(removed);
    record["added"].append_range(added);
    record["change_sizes"].append_range(std::array{removed.size(), added.size()});
  }
}

/// Takes the first `count` of `features`.
Indices take_features(std::span<const int>& features, size_t count) {
  require_state(count <= features.size(), "path");
  return std::exchange(features, features.subspan(count)).first(count) | std::ranges::to<Indices>();
}

/// Older checkpoints hold whole subsets end to end in the field `whole`. Each subset has one
/// feature more than the one before.
SubsetPath read_path(const StateReader& read, const char* whole) {
  const std::vector<double>& scores = read.numbers("scores");
  const size_t count = scores.size();
  if (read.record.contains(whole)) {
    const Indices features = read.features(whole);
    std::span<const int> rest = features;
    SubsetPath path;
    for (size_t step = 0; step < count; ++step) {
      const size_t size = (features.size() - count * (count - 1) / 2) / count + step;
      path.set(step, {scores[step], take_features(rest, size)});
    }
    require_state(rest.empty(), "path");
    return path;
  }
  const Indices sizes = read.features("change_sizes");
  const Indices all_removed = read.features("removed");
  const Indices all_added = read.features("added");
  require_state(sizes.size() == 2 * count, "path");
  std::span<const int> removed = all_removed, added = all_added;
  std::vector<SubsetPath::Step> steps;
  for (size_t step = 0, size = 0; step < count; ++step) {
    size += sizes[2 * step + 1] - sizes[2 * step];
    steps.push_back({scores[step], size, take_features(removed, sizes[2 * step]),
                     take_features(added, sizes[2 * step + 1])});
  }
  require_state(removed.empty() && added.empty(), "path");
  return SubsetPath(std::move(steps));
}

AntState read_ants(const StateReader& read) {
  const std::vector<double>& scores = read.numbers("scores");
  require_state(scores.size() == 2, "scores");
  return {static_cast<AntState::Step>(read.whole_number("step", 3)),
          read.numbers("heuristic"),
          read.numbers("pheromone"),
          read.numbers("free_from"),
          read.numbers("progress"),
          {scores[0], read.features("best")},
          {scores[1], read.features("climber")}};
}

}  // namespace

void require_state(bool sound, const char* name) {
  if (!sound) {
    refuse("the search's checkpoint is damaged, or is another search's: '{}' does not fit", name);
  }
}

Record record_of(const Selection& selection) {
  Record record{{"stop_reason", to_field(selection.stop_reason)},
                {"progress", selection.progress},
                {"evaluations", {static_cast<double>(selection.evaluations)}}};
  write_path(selection.path, record);
  return record;
}

Selection selection_of(const Record& record) {
  const StateReader read{record};
  return {read_path(read, "features"),
          read.whole_numbers("stop_reason", 127) | std::ranges::to<std::string>(),
          read.numbers("progress"), read.whole_number("evaluations", 0x1p52)};
}

Record record_of(const SearchState& state) {
  Record record{{"problem", state.signature},
                {"evaluations", {static_cast<double>(state.evaluations)}},
                {"part", {static_cast<double>(state.part)}},
                {"earlier_parts", state.partial_scores}};
  if (const auto* ants = std::get_if<AntState>(&state.search)) {
    record.insert({{"step", {static_cast<double>(ants->step)}},
                   {"free_from", ants->tabu_until},
                   {"heuristic", ants->heuristic},
                   {"pheromone", ants->pheromone},
                   {"progress", ants->progress},
                   {"scores", {ants->best.score, ants->current.score}},
                   {"best", to_field(ants->best.features)},
                   {"climber", to_field(ants->current.features)}});
    return record;
  }
  const auto& [step, subset, path] = std::get<SequentialState>(state.search);
  record.insert({{"step", {static_cast<double>(step)}}, {"subset", to_field(subset)}});
  write_path(path, record);
  return record;
}

SearchState search_state_of(const Record& record) {
  const StateReader read{record};
  SearchState state{{},
                    read.numbers("problem"),
                    read.whole_number("evaluations", 0x1p52),
                    static_cast<size_t>(read.whole_number("part", limits::rows)),
                    read.numbers("earlier_parts")};
  if (record.contains("pheromone")) {
    state.search = read_ants(read);
  } else {
    state.search = SequentialState{static_cast<SequentialState::Step>(read.whole_number("step", 1)),
                                   read.features("subset"), read_path(read, "path")};
  }
  return state;
}

}  // namespace chromatex
