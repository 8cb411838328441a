#pragma once

#include <cstdint>
#include <variant>
#include <vector>

#include "core/matrix.hpp"
#include "core/record.hpp"

namespace chromatex {

struct Subset {
  double score = 0;  // the criterion on the training rows; higher is better
  Indices features;
  bool operator==(const Subset&) const = default;
};

struct SequentialState {
  enum class Step { add, remove, score_forced, exhausted };
  Step step = Step::add;
  Indices subset{};
  std::vector<Subset> path{};  // the best subset of each size so far
};

struct AntState {
  enum class Step { rate, draw, drop, refill };
  Step step = Step::rate;
  std::vector<double> heuristic;
  std::vector<double> pheromone;
  std::vector<double> tabu_until;  // the generation from which a feature may move again
  std::vector<double> progress;    // the best score after each generation
  Subset best;
  Subset current;  // the subset that the tabu search changes
};

/// Where an unfinished search stands. Its features are positions in the problem's candidates.
struct SearchState {
  std::variant<SequentialState, AntState> search;
  /// The search, criterion and sizes, which keep out the state of a plainly different search.
  std::vector<double> signature{};
  int64_t evaluations = 0;
  /// A long round is scored in parts. These are the next part, and each candidate's sum so far.
  size_t part = 0;
  std::vector<double> partial_scores{};
};

/// The form in which a checkpoint holds the state.
Record record_of(const SearchState& state);
/// Refuses a record that record_of() cannot have written.
SearchState search_state_of(const Record& record);

/// Refuses a state unless it is `sound`. `name` is the field at fault.
void require_state(bool sound, const char* name);

}  // namespace chromatex
