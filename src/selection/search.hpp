#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "selection/criterion.hpp"
#include "selection/saved_state.hpp"

namespace chromatex {

/// Scores closer than this are equal.
constexpr double tie = 1e-9;

/// The candidates that a search wants scored next, each a change to one subset.
struct Round {
  enum class Move {
    add,     // each feature in turn
    remove,  // each feature of the base in turn, but for the forced ones that it starts with
    fill     // `count` times, candidate c from wishes(c), up to the size limit
  };
  Move move;
  Indices base;
  size_t wanted = 1;  // the search is told of so many best candidates, and of those that tie
  size_t count = 0;
  std::function<Wishes(size_t candidate)> wishes{};
};

struct Outcome {
  int candidate;  // the feature added or removed, or the number of the filling
  double score;
  Indices filled;  // a filling's features
};

/// The best outcome; among ties, the lowest candidate.
const Outcome& first_best(const std::vector<Outcome>& outcomes);

/// Why a search ended with `size` features, in the user's words.
std::string stop_reason(const SearchSpace& space, size_t size);

/// A search knows nothing of ranks or criteria. Its features are positions in the candidates.
class Search {
 public:
  virtual ~Search() = default;
  virtual bool finished() const = 0;
  virtual Round ask() const = 0;
  /// `outcomes` leave out what is barred, and rise by candidate.
  virtual void tell(const std::vector<Outcome>& outcomes) = 0;
  /// The share of the work that is done.
  virtual double done() const = 0;
  /// All but `evaluations`.
  virtual Selection result() const = 0;

  /// The state of an unfinished search.
  virtual Record save() const = 0;
  virtual void restore(const SavedState& state) = 0;
};

std::unique_ptr<Search> sequential_search(const SearchSpace& space, bool floating);
std::unique_ptr<Search> ant_search(const SearchSpace& space, const SelectionOptions& options);

}  // namespace chromatex
