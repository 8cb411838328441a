#include <hwy/cache_control.h>

#include <limits>
#include <numeric>
#include <utility>

#include "core/aligned.hpp"
#include "linalg/neighbours.hpp"
#include "parallel/stop.hpp"
#include "parallel/threads.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "linalg/neighbours_kernels.cpp"
#include <hwy/foreach_target.h>

#include "linalg/panels-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace chromatex::HWY_NAMESPACE {
namespace {

using Dots = Tile<float>;
constexpr float infinity = std::numeric_limits<float>::infinity();

/// Eight running sums on every instruction set, so that all round alike.
HWY_INLINE float squared_distance(const float* a, const float* b, size_t size) {
  const hn::CappedTag<float, 8> tag;
  constexpr size_t lanes = hn::MaxLanes(tag);
  hn::Vec<decltype(tag)> sums[8 / lanes];
  for (auto& sum : sums) sum = hn::Zero(tag);
  size_t k = 0;
  for (; k + 8 <= size; k += 8) {
    for (size_t v = 0; v < 8 / lanes; ++v) {
      const auto gap =
          hn::Sub(hn::LoadU(tag, a + k + v * lanes), hn::LoadU(tag, b + k + v * lanes));
      sums[v] = hn::Add(sums[v], hn::Mul(gap, gap));
    }
  }
  HWY_ALIGN float s[8];
  for (size_t v = 0; v < 8 / lanes; ++v) hn::Store(sums[v], tag, s + v * lanes);
  float total = ((s[0] + s[4]) + (s[2] + s[6])) + ((s[1] + s[5]) + (s[3] + s[7]));
  for (; k < size; ++k) total += (a[k] - b[k]) * (a[k] - b[k]);
  return total;
}

/// The nearest rows so far, as a heap with the farthest on top.
class Shortlist {
 public:
  explicit Shortlist(std::span<Neighbour> room) : heap_(room) {}

  float reach() const { return size_ < heap_.size() ? infinity : heap_[0].distance; }

  HWY_INLINE void offer(float distance, size_t row) {
    const Neighbour offered{distance, static_cast<int>(row)};
    if (size_ < heap_.size()) {
      heap_[size_++] = offered;
      std::push_heap(heap_.begin(), heap_.begin() + size_);
      return;
    }
    if (!(offered < heap_[0])) return;
    size_t hole = 0;
    for (size_t child = 1; child < size_; child = 2 * hole + 1) {
      child += child + 1 < size_ && heap_[child] < heap_[child + 1];
      if (!(offered < heap_[child])) break;
      heap_[std::exchange(hole, child)] = heap_[child];
    }
    heap_[hole] = offered;
  }

  void finish() { std::sort_heap(heap_.begin(), heap_.end()); }

 private:
  std::span<Neighbour> heap_;
  size_t size_ = 0;
};

/// |q - x|^2 <= reach  implies  h(x) - q.x < reach / 2 - h(q), where h is half the squared length,
/// shrunk by more than all rounding. That test costs one matrix product, and only the few pairs
/// that pass it get their true distance.
class Screen {
 public:
  explicit Screen(const Matrix<float>& index)
      : index_(index), depth_(index.columns()), origin_(depth_), halves_(index.rows()) {
    parallel_runs(index.rows(), 4096, [&](size_t begin, size_t end) HWY_ATTR {
      for (size_t row = begin; row < end; ++row) halves_[row] = half_length(index.row(row).data());
    });
  }

  /// The queries lie across the lanes and stay in cache, and the index streams past them.
  void search(const Matrix<float>& queries, size_t begin, size_t end,
              Matrix<Neighbour>& found) const {
    const size_t count = round_up(end - begin, Dots::width);
    AlignedVector<float> panels(count * depth_), halves(count), bounds(count, -infinity);
    std::vector<Shortlist> lists;
    for (size_t q = 0; q < end - begin; ++q) {
      if (q % Dots::width == 0)
        pack_panel<Dots::width>(queries, begin + q, panels.data() + q * depth_);
      halves[q] = half_length(queries.row(begin + q).data());
      bounds[q] = infinity;
      lists.emplace_back(found.row(begin + q));
    }
    HWY_ALIGN float gaps[Dots::height * Dots::width];
    for_each_batch([&](const Batch& batch) HWY_ATTR {
      for (size_t left = 0; (left = next_passing(batch, panels.data(), bounds, left, gaps)) < count;
           left += Dots::width) {
        for (size_t i = 0; i < Dots::height; ++i) {
          for (uint64_t bits = below(gaps + i * Dots::width, &bounds[left]); bits != 0;
               bits &= bits - 1) {
            const size_t q = left + hwy::Num0BitsBelowLS1Bit_Nonzero64(bits);
            lists[q].offer(squared_distance(queries.row(begin + q).data(), batch.points[i], depth_),
                           batch.rows[i]);
            bounds[q] = lists[q].reach() / 2 - halves[q] + std::numeric_limits<float>::min();
          }
        }
      }
    });
    for (Shortlist& list : lists) list.finish();
  }

 private:
  /// Rows of the index. Past its end, a row repeats with an infinite length.
  struct Batch {
    size_t rows[Dots::height];
    const float* points[Dots::height];
    float halves[Dots::height];
  };

  /// Rows often come class by class, each class nearer than the last. Batches taken a golden
  /// section apart tighten a shortlist early, so that few pairs pass.
  template <class Visit>
  void for_each_batch(const Visit& visit) const {
    const size_t batches = round_up(index_.rows(), Dots::height) / Dots::height;
    size_t step = batches * 618 / 1000;
    while (std::gcd(step, batches) != 1) ++step;
    for (size_t turn = 0, at = 0; turn < batches; ++turn) {
      Batch batch;
      for (size_t i = 0, row = at * Dots::height; i < Dots::height; ++i, ++row) {
        batch.rows[i] = std::min(row, index_.rows() - 1);
        batch.points[i] = index_.row(batch.rows[i]).data();
        batch.halves[i] = row < index_.rows() ? halves_[row] : infinity;
      }
      at = (at + step) % batches;
      const auto next = index_.values().subspan(at * Dots::height * depth_);
      for (size_t k = 0; k < std::min(next.size(), Dots::height * depth_); k += 16)
        hwy::Prefetch(&next[k]);
      hwy::Prefetch(&halves_[at * Dots::height]);
      visit(batch);
    }
  }

  float half_length(const float* point) const {
    const float shrink = 1 - static_cast<float>(depth_ + 16) * 0x1p-22F;
    return squared_distance(point, origin_.data(), depth_) * shrink / 2;
  }

  static HWY_INLINE uint64_t below(const float* gaps, const float* bounds) {
    const Dots::Tag tag;
    uint64_t bits = 0;
    for (size_t j = 0; j < Dots::width; j += Dots::lanes) {
      uint8_t bytes[8] = {};
      hn::StoreMaskBits(tag, hn::Lt(hn::Load(tag, gaps + j), hn::Load(tag, bounds + j)), bytes);
      bits |= (bytes[0] | uint64_t{bytes[1]} << 8) << j;
    }
    return bits;
  }

  /// The first panel of queries from `left` on in which a pair passes, with its left sides in
  /// `gaps`; or the number of queries.
  HWY_NOINLINE size_t next_passing(const Batch& batch, const float* panels,
                                   std::span<const float> bounds, size_t left, float* gaps) const {
    const Dots::Tag tag;
    for (; left < bounds.size(); left += Dots::width) {
      Dots tile([&](size_t i, size_t k) { return batch.points[i][k]; }, panels + left * depth_,
                depth_);
      hn::Vec<Dots::Tag> least[Dots::vectors];
      auto passed = hn::FirstN(tag, 0);
      Dots::for_each([&](size_t i, size_t j) HWY_ATTR {
        auto& gap = tile.sums[i][j];
        gap = hn::Sub(hn::Set(tag, batch.halves[i]), gap);
        least[j] = i == 0 ? gap : hn::Min(least[j], gap);
        if (i + 1 < Dots::height) return;
        passed = hn::Or(passed, hn::Lt(least[j], hn::Load(tag, &bounds[left + j * Dots::lanes])));
      });
      if (!hn::AllFalse(tag, passed)) {
        tile.store(gaps);
        break;
      }
    }
    return left;
  }

  const Matrix<float>& index_;
  size_t depth_;
  std::vector<float> origin_;
  std::vector<float> halves_;
};

}  // namespace

void measure_all(const Matrix<float>& queries, const Matrix<float>& index,
                 Matrix<float>& distances) {
  constexpr size_t block = 64;  // rows that stay in cache for all queries
  for (size_t first = 0; first < index.rows(); first += block) {
    for (size_t q = 0; q < queries.rows(); ++q) {
      for (size_t row = first; row < std::min(first + block, index.rows()); ++row) {
        distances(q, row) =
            squared_distance(queries.row(q).data(), index.row(row).data(), index.columns());
      }
    }
  }
}

void find_nearest(const Matrix<float>& queries, const Matrix<float>& index,
                  Matrix<Neighbour>& found) {
  // Fewer would leave most lanes empty.
  if (queries.rows() > 6) {
    const Screen screen(index);
    const size_t in_cache = 65536 / (index.columns() + 2 * found.columns());
    const size_t run =
        round_up(std::min(in_cache, queries.rows() / thread_count()) + 1, Dots::width);
    parallel_runs(queries.rows(), run, [&](size_t begin, size_t end) HWY_ATTR {
      throw_if_stopped();
      screen.search(queries, begin, end, found);
    });
    return;
  }
  parallel_for(queries.rows(), [&](size_t q) HWY_ATTR {
    Shortlist list(found.row(q));
    for (size_t row = 0; row < index.rows(); ++row) {
      list.offer(squared_distance(queries.row(q).data(), index.row(row).data(), index.columns()),
                 row);
    }
    list.finish();
  });
}

}  // namespace chromatex::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace chromatex {

HWY_EXPORT(measure_all);
HWY_EXPORT(find_nearest);

Matrix<float> squared_distances(const Matrix<float>& queries, const Matrix<float>& index) {
  Matrix<float> distances(queries.rows(), index.rows());
  HWY_DYNAMIC_DISPATCH(measure_all)(queries, index, distances);
  return distances;
}

Matrix<Neighbour> nearest_squared(const Matrix<float>& queries, const Matrix<float>& index,
                                  size_t count) {
  Matrix<Neighbour> found(queries.rows(), std::min(count, index.rows()));
  if (found.columns() > 0) HWY_DYNAMIC_DISPATCH(find_nearest)(queries, index, found);
  return found;
}

}  // namespace chromatex
#endif
