#include <hwy/aligned_allocator.h>

#include <limits>

#include "learning/euclidean.hpp"
#include "parallel/threads.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "learning/euclidean_kernels.cpp"
#include <hwy/foreach_target.h>

#include "learning/panels-inl.hpp"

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
      const auto gap = hn::Sub(hn::LoadU(tag, a + k + v * lanes), hn::LoadU(tag, b + k + v * lanes));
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

  /// Rows must come in rising order, so that ties stay with the lower.
  HWY_INLINE void offer(float distance, size_t row) {
    if (size_ == heap_.size()) {
      if (!(distance < heap_[0].distance)) return;
      std::pop_heap(heap_.begin(), heap_.begin() + size_--);
    }
    heap_[size_++] = {distance, static_cast<int>(row)};
    std::push_heap(heap_.begin(), heap_.begin() + size_);
  }

  void finish() { std::sort_heap(heap_.begin(), heap_.end()); }

 private:
  std::span<Neighbour> heap_;
  size_t size_ = 0;
};

/// |q - x|^2 < reach  implies  h(x) - q.x < reach / 2 - h(q), where h is half the squared length,
/// shrunk by more than all rounding. That test costs one matrix product, and only the few pairs
/// that pass it get their true distance.
class Screen {
 public:
  explicit Screen(const Matrix<float>& index)
      : index_(index),
        depth_(index.columns()),
        origin_(depth_),
        rows_(round_up(index.rows(), Dots::width)),
        panels_(hwy::AllocateAligned<float>(rows_ * depth_ + 1)),
        halves_(rows_, infinity) {
    if (!panels_) throw std::bad_alloc();
    parallel_runs(index.rows(), 64 * Dots::width, [&](size_t begin, size_t end) HWY_ATTR {
      for (size_t row = begin; row < end; ++row) {
        if (row % Dots::width == 0) pack_panel<Dots::width>(index, row, &panels_[row * depth_]);
        halves_[row] = half_length(index.row(row).data());
      }
    });
  }

  void search(const Matrix<float>& queries, size_t begin, size_t end,
              Matrix<Neighbour>& found) const {
    const size_t count = round_up(end - begin, Dots::height);
    std::vector<float> panels(count * depth_ + 1), halves(count), bounds(count, -infinity);
    std::vector<Shortlist> lists;
    for (size_t q = 0; q < end - begin; ++q) {
      if (q % Dots::height == 0) pack_panel<Dots::height>(queries, begin + q, &panels[q * depth_]);
      halves[q] = half_length(queries.row(begin + q).data());
      bounds[q] = infinity;
      lists.emplace_back(found.row(begin + q));
    }
    const size_t block = round_up(6144 / (depth_ + 1) + 1, Dots::width);  // stays in cache
    HWY_ALIGN float gaps[Dots::height * Dots::width];
    for (size_t first = 0; first < rows_; first += block) {
      const size_t last = std::min(first + block, rows_);
      for (size_t top = 0; top < count; top += Dots::height) {
        for (size_t row = first; row < last; row += Dots::width) {
          row = next_passing(&panels[top * depth_], &bounds[top], row, last, gaps);
          for (size_t q = top; row < last && q < top + Dots::height; ++q) {
            for (uint64_t bits = below(gaps + (q - top) * Dots::width, bounds[q]); bits != 0;
                 bits &= bits - 1) {
              const size_t j = hwy::Num0BitsBelowLS1Bit_Nonzero64(bits);
              if (gaps[(q - top) * Dots::width + j] >= bounds[q]) continue;
              lists[q].offer(squared_distance(queries.row(begin + q).data(),
                                              index_.row(row + j).data(), depth_),
                             row + j);
              bounds[q] = lists[q].reach() / 2 - halves[q];
            }
          }
        }
      }
    }
    for (Shortlist& list : lists) list.finish();
  }

 private:
  float half_length(const float* point) const {
    const float shrink = 1 - static_cast<float>(depth_ + 16) * 0x1p-22F;
    return squared_distance(point, origin_.data(), depth_) * shrink / 2;
  }

  static HWY_INLINE uint64_t below(const float* gaps, float bound) {
    const Dots::Tag tag;
    uint64_t bits = 0;
    for (size_t j = 0; j < Dots::width; j += Dots::lanes) {
      uint8_t bytes[8] = {};
      hn::StoreMaskBits(tag, hn::Lt(hn::Load(tag, gaps + j), hn::Set(tag, bound)), bytes);
      bits |= (bytes[0] | uint64_t{bytes[1]} << 8) << j;
    }
    return bits;
  }

  /// The first tile from `row` on in which a pair passes, with its left sides in `gaps`; or `last`.
  HWY_NOINLINE size_t next_passing(const float* queries, const float* bounds, size_t row,
                                   size_t last, float* gaps) const {
    const Dots::Tag tag;
    for (; row < last; row += Dots::width) {
      Dots tile(queries, &panels_[row * depth_], depth_);
      auto least = hn::Set(tag, infinity);
      auto passed = hn::Lt(least, least);
      Dots::for_each([&](size_t i, size_t j) HWY_ATTR {
        auto& gap = tile.sums[i][j];
        gap = hn::Sub(hn::LoadU(tag, &halves_[row + j * Dots::lanes]), gap);
        least = j == 0 ? gap : hn::Min(least, gap);
        if (j + 1 == Dots::vectors) passed = hn::Or(passed, hn::Lt(least, hn::Set(tag, bounds[i])));
      });
      if (!hn::AllFalse(tag, passed)) {
        tile.store(gaps);
        break;
      }
    }
    return row;
  }

  const Matrix<float>& index_;
  size_t depth_;
  std::vector<float> origin_;
  size_t rows_;
  hwy::AlignedFreeUniquePtr<float[]> panels_;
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
  // Packing the index costs about as much as this many plain scans.
  if (queries.rows() > 8) {
    const Screen screen(index);
    parallel_runs(queries.rows(), 240, [&](size_t begin, size_t end) HWY_ATTR {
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
