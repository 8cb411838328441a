#pragma once

#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <vector>

#include "selection/criteria/scatter.hpp"
#include "selection/select.hpp"
#include "selection/training_columns.hpp"

namespace chromatex {

/// The score of a subset that is not allowed.
constexpr double barred = -std::numeric_limits<double>::infinity();

/// Gives one more feature at each call, never the same twice, until it has none left.
using Proposals = std::function<std::optional<int>()>;

/// A long round is scored in parts, whose scores add up.
struct Part {
  size_t index = 0;
  size_t count = 1;
};

/// Scores subsets; higher is better. Features are positions in the problem's candidates, and those
/// of a `base` are replicated in the TrainingColumns. A score depends on the features and their
/// order alone, never on earlier calls or on what else is scored with it.
class Criterion {
 public:
  virtual ~Criterion() = default;

  /// How many parts keep the scoring of so many features to a few seconds each, on one core.
  virtual size_t parts(size_t features) const = 0;

  /// Must be called after TrainingColumns::replicate().
  virtual void update_replicated() {}

  /// The score of `base` with each feature of this rank's share, or `barred`.
  virtual std::vector<double> with_each(const Indices& base, Part part) = 0;

  /// The score of `base` without the feature at each of `positions`.
  virtual std::vector<double> without_each(const Indices& base, Range positions, Part part) = 0;

  /// `base` and the first proposals that are allowed, up to `size` features in all. Threads may
  /// call this together.
  virtual Subset fill(const Indices& base, const Proposals& proposals, size_t size,
                      Part part) const = 0;
};

/// Wilks' or the trace criterion.
std::unique_ptr<Criterion> scatter_criterion(const Scatter& scatter,
                                             const SelectionOptions& options);

/// The `knn` or the `precision` criterion.
std::unique_ptr<Criterion> neighbour_criterion(const TrainingColumns& columns,
                                               const Scatter& scatter,
                                               const SelectionOptions& options);

}  // namespace chromatex
