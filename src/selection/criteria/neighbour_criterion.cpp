// Leave-one-group-out precision on the training rows; at a depth of 1 it is the accuracy of 1-NN.
// Hits are counted in whole numbers, so threads can share the queries in any way.

#include <algorithm>
#include <atomic>
#include <mutex>

#include "models/block_terms.hpp"
#include "models/scaler.hpp"
#include "parallel/threads.hpp"
#include "selection/criteria/criterion.hpp"
#include "selection/criteria/query_tile.hpp"
#include "selection/criteria/scatter.hpp"

namespace chromatex {
namespace {

Indices inverse_of(const Indices& order) {
  Indices places(order.size());
  for (size_t at = 0; at < order.size(); ++at) places[order[at]] = static_cast<int>(at);
  return places;
}

/// The scaling that the `range` model would give this column.
UnitScaling range_scaling(std::span<const float> values) {
  TrainingRows column{{Column()}, {}, Indices(values.size()), {}, 0, {}};
  column.read = [&](std::span<const int> rows) {
    Matrix<float> block(rows.size(), 1);
    std::ranges::copy(pick(values, rows), block.data());
    return block;
  };
  const Scaler scaler = Scaler::fit_range(column);
  return {scaler.offset[0], scaler.scale[0]};
}

class NeighbourCriterion final : public Criterion {
 public:
  NeighbourCriterion(const TrainingColumns& columns, const Scatter& scatter,
                     const SelectionOptions& options)
      : columns_(columns),
        blocks_(options.blocks),
        scatter_(scatter),
        queries_(columns, options.criterion == CriterionKind::knn ? 1 : options.top),
        pairs_(inverse_of(columns.order())),
        coordinates_(columns.units().size()) {
    const Range held = columns.held();
    parallel_for(held.size(),
                 [&](size_t at) { compute_coordinates(static_cast<int>(held.begin + at)); });
  }

  size_t parts(size_t features) const override {
    constexpr double terms_in_part = 2e10;
    const auto rows = static_cast<double>(columns_.rows());
    const auto wanted =
        static_cast<size_t>(rows * rows * static_cast<double>(features) / terms_in_part);
    return std::min(wanted + 1, columns_.padded_rows() / plane_step);
  }

  void update_replicated() override {
    for (int feature : columns_.replicated()) {
      if (coordinates_[feature].planes.empty()) compute_coordinates(feature);
    }
  }

  std::vector<double> with_each(const Indices& base, Part part) override {
    const std::vector<char> allowed = scatter_.allowed_with(base);
    const size_t first = scatter_.share().begin;
    Indices added;
    for (size_t at = 0; at < allowed.size(); ++at) {
      if (allowed[at] != 0) added.push_back(static_cast<int>(first + at));
    }
    std::ranges::stable_sort(added, {}, [&](int feature) { return block_of(feature); });
    std::vector<float> weights(added.size());
    parallel_for(added.size(), [&](size_t at) {
      Indices larger = base;
      larger.push_back(added[at]);
      weights[at] = weight(block_of(added[at]), larger);
    });

    const auto hits = sum_over_tiles(base, part, added.size(), [&](QueryTile& tile, int64_t* sums) {
      for (size_t at = 0; at < added.size(); ++at) {
        sums[at] +=
            tile.hits_with(block_of(added[at]), coordinates_[added[at]].planes.data(), weights[at]);
      }
    });
    std::vector<double> scores(allowed.size(), barred);
    for (size_t at = 0; at < added.size(); ++at) {
      scores[added[at] - first] = queries_.precision(hits[at], part);
    }
    return scores;
  }

  std::vector<double> without_each(const Indices& base, Range positions, Part part) override {
    // Slots list the base block by block; `wanted` counts within a block.
    std::vector<size_t> first_slots;
    std::vector<Range> wanted(block_count);
    std::vector<size_t> slots(base.size());
    std::vector<float> weights;
    for (size_t block = 0; block < block_count; ++block) {
      first_slots.push_back(weights.size());
      for (size_t at = 0; at < base.size(); ++at) {
        if (block_of(base[at]) != block) continue;
        wanted[block].begin += at < positions.begin ? 1 : 0;
        wanted[block].end += at < positions.end ? 1 : 0;
        Indices smaller = base;
        std::erase(smaller, base[at]);
        slots[at] = weights.size();
        weights.push_back(weight(block, smaller));
      }
    }

    const auto hits = sum_over_tiles(base, part, base.size(), [&](QueryTile& tile, int64_t* sums) {
      for (size_t block = 0; block < block_count; ++block) {
        if (wanted[block].size() == 0) continue;
        const size_t slot = first_slots[block];
        tile.add_hits_without(block, wanted[block], &weights[slot], sums + slot);
      }
    });
    std::vector<double> scores;
    for (size_t at = positions.begin; at < positions.end; ++at) {
      scores.push_back(queries_.precision(hits[slots[at]], part));
    }
    return scores;
  }

  Subset fill(const Indices& base, const Proposals& proposals, size_t size,
              Part part) const override {
    Indices features = base;
    while (features.size() < size) {
      const std::optional<int> proposal = proposals();
      if (!proposal) break;
      if (scatter_.allowed_with(features, *proposal)) features.push_back(*proposal);
    }
    const std::vector<BlockTerms> blocks = blocks_of(features);
    return {queries_.precision(QueryTile(queries_, blocks).hits_of(queries_.of(part)), part),
            features};
  }

 private:
  struct Coordinates {
    std::vector<float> planes;
    std::vector<float> pair_terms;
  };

  size_t block_of(int feature) const {
    return static_cast<size_t>(columns_.units()[feature].block);
  }
  /// Without `blocks` all units are in one block, and it is the square of the `range` metric.
  TermKind kind_of(size_t block) const {
    return blocks_ ? term_kind(static_cast<Block>(block)) : TermKind::squared;
  }

  void compute_coordinates(int feature) {
    const FeatureUnit& unit = columns_.units()[feature];
    const TermKind kind = kind_of(block_of(feature));
    const std::span<const float> values{columns_.column(unit.column), columns_.rows()};
    const UnitScaling scaling = blocks_ ? fit_scaling(kind, values) : range_scaling(values);
    Coordinates& own = coordinates_[feature];
    own.planes = unit_planes(
        unit, kind, scaling, [&](int column) { return columns_.column(column); }, columns_.rows());
    if (blocks_) own.pair_terms = pairs_.terms(kind, own.planes);
  }

  float weight(size_t block, const Indices& subset) const {
    if (!blocks_) return 1;
    std::vector<const float*> terms;
    for (int feature : subset) {
      if (block_of(feature) == block) terms.push_back(coordinates_[feature].pair_terms.data());
    }
    return pairs_.weight(kind_of(block), terms);
  }

  std::vector<BlockTerms> blocks_of(const Indices& subset) const {
    std::vector<BlockTerms> blocks;
    for (size_t block = 0; block < block_count; ++block) {
      blocks.push_back({kind_of(block), weight(block, subset), {}});
    }
    for (int feature : subset)
      blocks[block_of(feature)].units.push_back(coordinates_[feature].planes.data());
    return blocks;
  }

  /// Calls `count` on each tile of the part's queries under `base`, and adds up its `counters`
  /// numbers.
  std::vector<int64_t> sum_over_tiles(
      const Indices& base, Part part, size_t counters,
      const std::function<void(QueryTile&, int64_t*)>& count) const {
    const std::vector<BlockTerms> blocks = blocks_of(base);
    std::vector<int64_t> total(counters);
    std::mutex adding;
    const Range queries = queries_.of(part);
    std::atomic<size_t> next_query = queries.begin;
    const size_t width = tile_width();
    parallel_for(counters > 0 ? thread_count() : 0, [&](size_t) {
      QueryTile tile(queries_, blocks);
      std::vector<int64_t> sums(counters);
      for (size_t first = 0; (first = next_query.fetch_add(width)) < queries.end;) {
        tile.move_to(first);
        count(tile, sums.data());
      }
      const std::lock_guard lock(adding);
      std::ranges::transform(total, sums, total.begin(), std::plus());
    });
    return total;
  }

  const TrainingColumns& columns_;
  bool blocks_;
  const Scatter& scatter_;
  Queries queries_;
  PairSample pairs_;
  std::vector<Coordinates> coordinates_;  // by feature; empty for one that this rank has never held
};

}  // namespace

std::unique_ptr<Criterion> neighbour_criterion(const TrainingColumns& columns,
                                               const Scatter& scatter,
                                               const SelectionOptions& options) {
  return std::make_unique<NeighbourCriterion>(columns, scatter, options);
}

}  // namespace chromatex
