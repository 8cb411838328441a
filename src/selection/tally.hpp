#pragma once

#include <functional>
#include <vector>

#include "selection/search.hpp"

namespace chromatex {

/// The best outcomes of a round. It keeps the `wanted` best and all that tie with one of them, so
/// the result is the same however the candidates are divided between ranks.
class SearchTally {
 public:
  /// Of this rank's candidates; `outcome` describes the one with a given position in `scores`.
  SearchTally(const std::vector<double>& scores, size_t wanted,
              const std::function<Outcome(size_t)>& outcome);

  /// Collective: rank 0 merges all ranks' tallies and announces the result.
  void reduce(const Communicator& comm);

  /// How many candidates were not barred.
  int64_t evaluations() const { return evaluations_; }
  /// The `count` best and those that tie with one of them, by rising candidate.
  std::vector<Outcome> best(size_t count) const;
  /// At most `count` candidates, the best first.
  Indices leaders(size_t count) const;

 private:
  std::vector<double> packed() const;
  /// Becomes the sum of any number of packed tallies, end to end.
  void unpack(const std::vector<double>& words);

  size_t wanted_;
  int64_t evaluations_;
  std::vector<Outcome> outcomes_;
};

}  // namespace chromatex
