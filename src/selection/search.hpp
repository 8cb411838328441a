#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "selection/criteria/criterion.hpp"

namespace chromatex {

/// Scores closer than this are equal.
constexpr double tie = 1e-9;

/// The subsets that a search may visit.
struct SearchSpace {
  size_t features;  // 0 .. features - 1
  size_t size;      // the most in one subset
  Indices forced;   // every subset starts with these

  bool contains(const Indices& subset) const;
};

/// The candidates that a search wants scored next, each a change to one subset.
struct Round {
  enum class Move {
    add,     // each feature in turn
    remove,  // each feature of the base in turn, except the forced ones
    fill     // `count` times, candidate c from proposals(c), up to the size limit
  };
  Move move;
  Indices base;
  size_t wanted = 1;  // the search is told of so many best candidates, and of those that tie
  size_t count = 0;   // of fills
  std::function<Proposals(size_t candidate)> proposals{};
};

struct Outcome {
  int candidate;  // the feature added or removed, or the number of the fill
  double score;
  Indices filled;  // the subset that a fill made
};

/// The best outcome. Of those that tie, it is the first.
const Outcome& first_best(const std::vector<Outcome>& outcomes);

/// Why a search ended with `size` features, in the user's words.
std::string stop_reason(const SearchSpace& space, size_t size);

/// A state machine that asks for the scores of a round, and is told the best. It knows nothing of
/// ranks or criteria. Its features are positions in the candidates.
class Search {
 public:
  virtual ~Search() = default;
  virtual bool finished() const = 0;
  virtual Round ask() const = 0;
  /// `outcomes` are the best allowed candidates, in ascending order of Outcome::candidate.
  virtual void tell(const std::vector<Outcome>& outcomes) = 0;
  /// The share of the work that is done.
  virtual double done() const = 0;
  /// The driver adds the number of evaluations.
  virtual Selection result() const = 0;

  /// Gives SearchState::search; the driver adds the rest.
  virtual SearchState save() const = 0;
  /// Refuses a state that this search cannot have reached.
  virtual void restore(const SearchState& state) = 0;
};

std::unique_ptr<Search> sequential_search(const SearchSpace& space, bool floating);
std::unique_ptr<Search> ant_search(const SearchSpace& space, const SelectionOptions& options);

}  // namespace chromatex
