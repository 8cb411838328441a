#include "selection/criteria/query_tile.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "selection/criteria/scatter_kernels.hpp"

namespace chromatex {
namespace {

static_assert(TrainingColumns::row_step == plane_step);

// The first tiles of a QueryTile. Each block's sums follow, and then spare tiles.
constexpr size_t own_groups_tile = 0;
constexpr size_t base_tile = 1;
constexpr size_t rest_tile = 2;
constexpr size_t zeros_tile = 3;
constexpr size_t first_sums_tile = 4;

}  // namespace

Queries::Queries(const TrainingColumns& columns, size_t depth)
    : count_(columns.rows()), groups_(columns.groups()), precedence_(columns.order()) {
  depth = std::min(depth, count_);
  std::map<int, size_t> group_sizes;
  for (int group : groups_) ++group_sizes[group];
  for (const Range& members : columns.classes()) {
    std::map<int, size_t> members_by_group;
    for (size_t row = members.begin; row < members.end; ++row) ++members_by_group[groups_[row]];
    for (size_t row = members.begin; row < members.end; ++row) {
      const size_t available = count_ - group_sizes[groups_[row]];
      labels_.push_back(static_cast<int>(members.begin));
      counted_.push_back(available > depth ? 1 : 0);
      if (available == 0 || available > depth) continue;
      fixed_precisions_ += static_cast<double>(members.size() - members_by_group[groups_[row]]) /
                           static_cast<double>(available);
    }
  }
  const size_t padded = columns.padded_rows();
  for (Indices* values : {&labels_, &groups_, &precedence_, &counted_}) values->resize(padded);
  rows_ = {padded, depth, labels_.data(), groups_.data(), precedence_.data(), counted_.data()};
}

Range Queries::of(Part part) const {
  const auto edge = [&](size_t index) {
    return std::min(count_, rows_.count / plane_step * index / part.count * plane_step);
  };
  return {edge(part.index), edge(part.index + 1)};
}

double Queries::precision(int64_t hits, Part part) const {
  const double fixed = part.index == 0 ? fixed_precisions_ : 0;
  return (static_cast<double>(hits) / static_cast<double>(rows_.depth) + fixed) /
         static_cast<double>(count_);
}

QueryTile::QueryTile(const Queries& queries, const std::vector<BlockTerms>& base)
    : queries_(queries),
      base_(base),
      width_(tile_width()),
      size_(queries.rows().count * width_),
      order_(queries.rows().count),
      kept_rows_(order_.size()),
      bounds_(aligned_array<float>(size_ / plane_step)),
      kept_(aligned_array<int32_t>(size_)),
      nearest_(aligned_array<int32_t>(queries.rows().depth * width_)),
      view_{0, order_.data(), bounds_.get(), kept_.get(), kept_rows_.data(), nearest_.get()} {}

/// A tile holds zeros until it is first written.
float* QueryTile::tile(size_t index) {
  if (index >= tiles_.size()) tiles_.resize(index + 1);
  if (!tiles_[index]) std::fill_n((tiles_[index] = aligned_array<float>(size_)).get(), size_, 0.0F);
  return tiles_[index].get();
}

float* QueryTile::sums(size_t block) { return tile(first_sums_tile + block); }

void QueryTile::sum_terms(size_t block, Range units, const float* start, float* out) const {
  const size_t rows = queries_.rows().count;
  add_terms(base_[block].kind, std::span(base_[block].units).subspan(units.begin, units.size()),
            {rows, view_.first_query, 0, rows}, start, out);
}

void QueryTile::begin_tile(size_t first_query) {
  view_.first_query = first_query;
  // The queries' own class is visited first, so that few later rows can be among the nearest.
  const int own_class = queries_.rows().labels[first_query];
  std::iota(order_.begin(), order_.end() - own_class, own_class);
  std::iota(order_.end() - own_class, order_.end(), 0);
}

// While the rows are few, each distance is computed once: a tile leaves its later rows, transposed,
// in the triangle from which later tiles take their earlier rows.
int64_t QueryTile::hits_of(Range part) {
  constexpr size_t most_mirrored_rows = 2048;
  const NeighbourRows& rows = queries_.rows();
  const bool mirrored = part.size() == queries_.count() && rows.count <= most_mirrored_rows;
  const auto triangle = aligned_array<float>(mirrored ? rows.count * rows.count / 2 : 0);
  const auto earlier_rows = [&](size_t first) {
    return triangle.get() + first * (first - width_) / 2;
  };
  float* distances = tile(base_tile);
  int64_t hits = 0;
  for (size_t first = part.begin; first < part.end; first += width_) {
    begin_tile(first);
    const size_t known = mirrored ? first / plane_step * plane_step : 0;
    exclude_own_groups(rows, queries_.count(), first, known, distances);
    std::copy_n(earlier_rows(known > 0 ? first : 0), known * width_, distances);
    add_distances(base_, {rows.count, first, known, rows.count}, distances + known * width_);
    for (size_t later = first + width_; mirrored && later < queries_.count(); later += width_) {
      transpose(distances + later * width_, width_, width_, earlier_rows(later) + first * width_,
                width_);
    }
    hits += base_hits();
  }
  return hits;
}

void QueryTile::move_to(size_t first_query) {
  begin_tile(first_query);
  exclude_own_groups(queries_.rows(), queries_.count(), first_query, 0, tile(own_groups_tile));
  for (size_t block = 0; block < base_.size(); ++block) {
    const size_t units = base_[block].units.size();
    if (units > 0) sum_terms(block, {0, units}, nullptr, sums(block));
  }
  add_blocks_but(base_.size(), tile(base_tile));
  rest_of_ = base_.size();
  order_rows();
}

int64_t QueryTile::base_hits() {
  return count_hits(queries_.rows(), view_,
                    {TermKind::squared, tile(base_tile), tile(zeros_tile), 0});
}

/// The distance of all the other blocks; infinity within a group.
void QueryTile::add_blocks_but(size_t block, float* out) {
  const float* start = tile(own_groups_tile);
  for (size_t other = 0; other < base_.size(); ++other) {
    if (other == block || base_[other].units.empty()) continue;
    add_block(base_[other].kind, base_[other].weight, sums(other), size_, start, out);
    start = out;
  }
  if (start != out) std::copy_n(start, size_, out);
}

const float* QueryTile::rest(size_t block) {
  if (std::exchange(rest_of_, block) != block) add_blocks_but(block, tile(rest_tile));
  return tile(rest_tile);
}

// Rows that are nearly among the nearest come first, so that hits_with() can stop early. This is a
// counting sort on the margin's leading bits: eight buckets to an octave.
void QueryTile::order_rows() {
  constexpr int dropped_bits = 20;
  std::vector<uint32_t> keys(order_.size());
  base_hits();
  margins(queries_.rows(), view_, tile(base_tile), keys.data());
  Indices starts(size_t{1} << (31 - dropped_bits));
  for (uint32_t key : keys) ++starts[key >> dropped_bits];
  std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), 0);
  for (int row : Indices(order_)) order_[starts[keys[row] >> dropped_bits]++] = row;
  bound_steps(queries_.rows(), view_, tile(base_tile), bounds_.get());
}

// A term only lengthens a distance, but it lowers its block's weight.
int64_t QueryTile::hits_with(size_t block, const float* unit, float weight) {
  constexpr float rounding = 0.99999F;
  const BlockTerms& terms = base_[block];
  if (terms.kind == TermKind::squared) {
    return count_hits(queries_.rows(), view_, {terms.kind, nullptr, tile(base_tile), 1, unit, 1});
  }
  const float shrink = weight < terms.weight ? weight / terms.weight : 1;
  return count_hits(queries_.rows(), view_,
                    {terms.kind, rest(block), sums(block), weight, unit, shrink * rounding});
}

void QueryTile::add_hits_without(size_t block, Range wanted, const float* weights, int64_t* hits) {
  leave_out(block, {0, base_[block].units.size()}, wanted, tile(zeros_tile),
            first_sums_tile + base_.size(), [&](size_t unit, const float* others) {
              hits[unit] += count_hits(queries_.rows(), view_,
                                       {base_[block].kind, rest(block), others, weights[unit]});
            });
}

// Subtracting a term would leave rounding errors that break exact ties. Each half of the units
// instead gets the other half's terms added, which takes n log n terms in all.
void QueryTile::leave_out(size_t block, Range units, Range wanted, const float* others,
                          size_t spare,
                          const std::function<void(size_t unit, const float* sums)>& take) {
  if (units.size() == 1) return take(units.begin, others);
  const Range lower{units.begin, units.begin + units.size() / 2};
  const Range upper{lower.end, units.end};
  for (const auto& [half, other_half] : {std::pair{lower, upper}, std::pair{upper, lower}}) {
    if (half.end <= wanted.begin || wanted.end <= half.begin) continue;
    sum_terms(block, other_half, others, tile(spare));
    leave_out(block, half, wanted, tile(spare), spare + 1, take);
  }
}

}  // namespace chromatex
