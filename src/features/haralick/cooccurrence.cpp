#include "features/haralick/cooccurrence.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <numeric>
#include <set>

#include "core/error.hpp"
#include "features/haralick/strip_counting.hpp"
#include "features/haralick/strips.hpp"
#include "parallel/threads.hpp"

namespace chromatex {
namespace {

std::vector<Component> distinct_components(std::span<const MatrixKey> names) {
  std::set<Component> components;
  for (const MatrixKey& name : names) components.insert({name.centre, name.neighbour});
  return {components.begin(), components.end()};
}

void add_counts(std::vector<uint32_t>& total, const std::vector<uint32_t>& part) {
  std::transform(part.begin(), part.end(), total.begin(), total.begin(), std::plus());
}

/// Sets counts[level] so that the range sums to `total`.
void imply_count(uint32_t* counts, LevelRange range, int level, uint32_t total) {
  counts[level] += total - std::accumulate(counts + range.first, counts + range.end, 0U);
}

}  // namespace

CooccurrenceCounter::CooccurrenceCounter(std::span<const MatrixKey> names, int levels,
                                         Illuminant illuminant)
    : components_(distinct_components(names)), quantiser_(components_, levels, illuminant) {
  std::map<std::pair<int, Component>, size_t> source_of;
  for (const MatrixKey& name : names) {
    source_of[{name.distance, name.centre}] = source_of[{name.distance, name.neighbour}] = 0;
    farthest_ = std::max(farthest_, name.distance);
  }
  for (auto& [key, index] : source_of) {
    index = sources_.size();
    const size_t plane = quantiser_.outputs[static_cast<size_t>(key.second)].plane;
    sources_.push_back({plane, farthest_ > near ? 1 : key.first, {}});
  }
  for (const MatrixKey& name : names) {
    const SourcePair pair{source_of[{name.distance, name.centre}],
                          source_of[{name.distance, name.neighbour}]};
    // A plane's matrix with itself goes last, where the kernel can trim it to a triangle.
    std::vector<CentrePlane>& centres = sources_[pair.neighbour].centres;
    centres.insert(name.centre == name.neighbour ? centres.end() : centres.begin(),
                   {source_pairs_.size(), sources_[pair.centre].plane});
    source_pairs_.push_back(pair);
  }
}

void CooccurrenceCounter::clear(RunningCounts& counts) const {
  const size_t levels = quantiser_.levels;
  // With many levels, most rows were never used.
  if (counts.matrices.empty()) counts.cells.clear();
  for (const CountMatrix& matrix : counts.matrices) {
    std::fill(counts.cells.begin() + (matrix.row(matrix.rows.first) - counts.cells.data()),
              counts.cells.begin() + (matrix.row(matrix.rows.end) - counts.cells.data()), 0);
  }
  const size_t size =
      source_pairs_.size() * levels * row_stride(quantiser_.levels) + CountMatrix::slack;
  if (counts.cells.size() < size) counts.cells.resize(size);
  counts.marginals.assign(sources_.size() * levels, 0);
  counts.pairs.assign(sources_.size(), 0);
  counts.matrices.clear();
}

std::span<const CountMatrix> CooccurrenceCounter::count(const ImageView& image,
                                                        RunningCounts& counts) const {
  const int64_t side = 2 * int64_t{farthest_} + 1;
  if (std::min(image.width, image.height) < side) {
    refuse("it is {} x {} pixels, smaller than the {} x {} neighbourhood of distance {}",
           image.width, image.height, side, side, farthest_);
  }
  const int step = farthest_ > near ? farthest_ : 1;
  const StripCutter cutter(image, quantiser_, components_.size(), farthest_ / step, step);
  std::atomic<size_t> next_area = 0;
  const auto count_areas = [&](RunningCounts& part) {
    for (size_t area = 0; (area = next_area++) < cutter.area_count();) {
      cutter.cut(area, [&](const Strip& strip) { count_strip(strip, sources_, part); });
    }
  };

  clear(counts);
  const size_t workers = std::min<size_t>(thread_count(), cutter.area_count());
  if (workers == 1) {
    count_areas(counts);
  } else {
    std::mutex adding;  // integer sums do not depend on who counts what, or adds first
    parallel_for(workers, [&](size_t) {
      thread_local RunningCounts part;
      clear(part);
      count_areas(part);
      const std::scoped_lock lock(adding);
      add_counts(counts.cells, part.cells);
      add_counts(counts.marginals, part.marginals);
      add_counts(counts.pairs, part.pairs);
    });
  }
  complete(counts, cutter.implied());
  return counts.matrices;
}

// The neighbourhood is symmetric, so a plane has one marginal, as centre or as neighbour, in all of
// its matrices. That gives the row and the column that the strips left out.
void CooccurrenceCounter::complete(RunningCounts& counts, const uint8_t* implied) const {
  const int levels = quantiser_.levels;
  const size_t stride = row_stride(levels);
  std::array<LevelRange, component_count * near> ranges;
  for (size_t source = 0; source < sources_.size(); ++source) {
    if (counts.pairs[source] == 0) {
      refuse("its mask leaves no pair of pixels at distance {}",
             farthest_ > near ? farthest_ : sources_[source].distance);
    }
    uint32_t* marginal = &counts.marginals[source * levels];
    const int level = implied[sources_[source].plane];
    LevelRange& used = ranges[source] = {0, levels};
    imply_count(marginal, used, level, counts.pairs[source]);
    while (used.first < level && marginal[used.first] == 0) ++used.first;
    while (used.end - 1 > level && marginal[used.end - 1] == 0) --used.end;
  }

  for (size_t index = 0; index < source_pairs_.size(); ++index) {
    const auto [centre, neighbour] = source_pairs_[index];
    const LevelRange rows = ranges[centre];
    const LevelRange columns = ranges[neighbour];
    uint32_t* cells = &counts.cells[index * levels * stride];
    for (int i = rows.first; centre == neighbour && i < rows.end; ++i) {
      for (int j = i + 1; j < rows.end; ++j) cells[i * stride + j] = cells[j * stride + i];
    }
    std::array<uint32_t, 256> rest;
    std::copy_n(&counts.marginals[neighbour * levels], levels, rest.begin());
    const int implied_row = implied[sources_[centre].plane];
    for (int i = rows.first; i < rows.end; ++i) {
      const uint32_t total = counts.marginals[centre * levels + i];
      if (i == implied_row || total == 0) continue;
      uint32_t* row = cells + i * stride;
      imply_count(row, columns, implied[sources_[neighbour].plane], total);
      for (int j = columns.first; j < columns.end; ++j) rest[j] -= row[j];
    }
    std::copy_n(rest.begin(), levels, cells + implied_row * stride);
    counts.matrices.push_back({cells, levels, rows, columns});
  }
}

}  // namespace chromatex
