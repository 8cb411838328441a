#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "core/matrix.hpp"
#include "core/record.hpp"
#include "selection/subset_path.hpp"

namespace chromatex {

struct SequentialState {
  enum class Step { add, remove, score_forced, exhausted };
  Step step = Step::add;
  Indices subset{};
  SubsetPath path{};  // the best subset of each size so far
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

struct Selection {
  SubsetPath path;               // the best subset found at each size
  std::string stop_reason;       // in the user's words
  std::vector<double> progress;  // ACO: the best score after each round
  int64_t evaluations = 0;       // subsets scored
};

/// The forms in which a checkpoint holds an unfinished and a finished search.
Record record_of(const Selection& selection);
Record record_of(const SearchState& state);
/// These refuse a record that record_of() cannot have written.
Selection selection_of(const Record& record);
SearchState search_state_of(const Record& record);

/// Refuses a state unless it is `sound`. `name` is the field at fault.
void require_state(bool sound, const char* name);

}  // namespace chromatex
