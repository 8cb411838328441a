#include "selection/search_state.hpp"

#include <algorithm>
#include <cmath>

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

SequentialState read_sequential(const StateReader& read) {
  SequentialState state{static_cast<SequentialState::Step>(read.whole_number("step", 1)),
                        read.features("subset")};
  // The subsets lie end to end, and each has one feature more than the one before.
  const Indices path = read.features("path");
  const std::vector<double>& scores = read.numbers("scores");
  const size_t steps = scores.size();
  require_state(path.size() >= steps * (steps + 1) / 2, "path");
  auto next = path.begin();
  for (size_t step = 0; step < steps; ++step) {
    const size_t size = (path.size() - steps * (steps - 1) / 2) / steps + step;
    state.path.push_back({scores[step], {next, next + size}});
    next += size;
  }
  require_state(next == path.end(), "path");
  return state;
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
  record.insert({{"step", {static_cast<double>(step)}},
                 {"subset", to_field(subset)},
                 {"scores", {}},
                 {"path", {}}});
  for (const auto& [score, features] : path) {
    record["scores"].push_back(score);
    record["path"].append_range(features);
  }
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
    state.search = read_sequential(read);
  }
  return state;
}

}  // namespace chromatex
