// Every sum across lanes is a sum of integers, so its order cannot change a result.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numbers>
#include <utility>

#include "features/haralick/statistics_kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "features/haralick/statistics_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace chromatex::HWY_NAMESPACE {
namespace {
namespace hn = hwy::HWY_NAMESPACE;

constexpr int slack = 16;  // the most lanes
constexpr hn::CappedTag<int32_t, slack> ints;
constexpr hn::CappedTag<double, slack / 2> doubles;
constexpr hn::RebindToUnsigned<decltype(doubles)> longs;
using Ints = hn::Vec<decltype(ints)>;
using Doubles = hn::Vec<decltype(doubles)>;

HWY_INLINE Doubles all(double value) { return hn::Set(doubles, value); }

/// With x = 2^e m and m near 1, ln x = e ln 2 + 2 atanh((m - 1) / (m + 1)). Finite at 0.
HWY_INLINE Doubles logarithm(Doubles x) {
  const auto bits = hn::BitCast(longs, x);
  const auto one = hn::BitCast(longs, all(1));
  const auto biased = hn::ShiftRight<52>(bits + (one - hn::BitCast(longs, all(0.70710678))));
  const Doubles m = hn::BitCast(doubles, bits + one - hn::ShiftLeft<52>(biased));
  const Doubles e = hn::Or(hn::BitCast(doubles, biased), all(0x1p52)) - all(0x1p52 + 1023);
  const Doubles s = (m - all(1)) / (m + all(1));
  const Doubles s2 = s * s;
  const Doubles s4 = s2 * s2;
  const Doubles series =
      (all(2) + s2 * all(2.0 / 3)) +
      s4 * ((all(2.0 / 5) + s2 * all(2.0 / 7)) + s4 * (all(2.0 / 9) + s2 * all(2.0 / 11)));
  return e * all(std::numbers::ln2) + s * series;
}

/// The first `count` values, then zeros.
HWY_INLINE Ints first_of(const int32_t* values, int count) {
  return hn::IfThenElseZero(hn::Iota(ints, 0) < hn::Set(ints, count), hn::LoadU(ints, values));
}

HWY_INLINE Ints compress(Ints values, hn::Mask<decltype(ints)> kept) {
#if HWY_TARGET == HWY_AVX2
  // Highway 1.0.3 copies its table to the stack at every call.
  static constexpr auto orders = [] {
    std::array<std::array<uint8_t, 8>, 256> table{};
    for (size_t bits = 0; bits < table.size(); ++bits) {
      for (size_t lane = 0, size = 0; lane < 8; ++lane) {
        if ((bits >> lane & 1) != 0) table[bits][size++] = lane;
      }
    }
    return table;
  }();
  uint8_t bits[8];
  hn::StoreMaskBits(ints, kept, bits);
  const auto order = hn::LoadU(hn::Rebind<uint8_t, decltype(ints)>(), orders[bits[0]].data());
  return hn::TableLookupLanes(values, hn::IndicesFromVec(ints, hn::PromoteTo(ints, order)));
#else
  return hn::Compress(values, kept);
#endif
}

/// The sums of p^2 and of -p ln p over probabilities p, in fixed point: the last bit of 4 + x is
/// worth 2^-50.
class EnergyAndEntropy {
 public:
  /// Adds the terms of each count `times` times. A vector of zeros must follow the counts.
  HWY_INLINE void add(const int32_t* counts, size_t size, double per_pair, uint64_t times = 1) {
    const hn::Rebind<int32_t, decltype(doubles)> narrow;
    const auto four = hn::BitCast(longs, all(4));
    auto squares = hn::Zero(longs);
    auto logs = hn::Zero(longs);
    for (size_t at = 0; at < size; at += hn::Lanes(doubles)) {
      const Doubles p = hn::PromoteTo(doubles, hn::LoadU(narrow, counts + at)) * all(per_pair);
      squares = squares + (hn::BitCast(longs, all(4) + p * p) - four);
      logs = logs + (hn::BitCast(longs, all(4) - p * logarithm(p)) - four);
    }
    squares_ += times * hn::GetLane(hn::SumOfLanes(longs, squares));
    logs_ += times * hn::GetLane(hn::SumOfLanes(longs, logs));
  }

  double energy() const { return static_cast<double>(squares_) * 0x1p-50; }
  double entropy() const { return static_cast<double>(logs_) * (0x1p-50 * std::numbers::log2e); }

 private:
  uint64_t squares_ = 0;
  uint64_t logs_ = 0;
};

HWY_INLINE const int32_t* used_cells(const CountMatrix& matrix, int level) {
  return reinterpret_cast<const int32_t*>(matrix.row(level)) + matrix.columns.first;
}

/// With many levels nearly all cells hold 0 or 1, so only the others get a logarithm each.
EnergyAndEntropy sum_cell_terms(const CountMatrix& matrix, double per_pair) {
  constexpr size_t batch = 1024;
  const int width = matrix.columns.end - matrix.columns.first;
  EnergyAndEntropy sums;
  int32_t larger[batch + 256 + slack];
  size_t size = 0;
  size_t ones = 0;
  for (int i = matrix.rows.first; i < matrix.rows.end; ++i) {
    for (int j = 0; j < width; j += hn::Lanes(ints)) {
      const Ints cells = first_of(used_cells(matrix, i) + j, width - j);
      const auto wanted = cells > hn::Set(ints, 1);
      hn::StoreU(compress(cells, wanted), ints, larger + size);
      size += hn::CountTrue(ints, wanted);
      ones += hn::CountTrue(ints, cells == hn::Set(ints, 1));
    }
    if (size >= batch || i + 1 == matrix.rows.end) {
      hn::StoreU(hn::Zero(ints), ints, larger + size);
      sums.add(larger, std::exchange(size, 0), per_pair);
    }
  }
  static constexpr int32_t one[slack] = {1};
  sums.add(one, 1, per_pair, ones);
  return sums;
}

/// Counts of the values first .. first + size - 1.
struct Histogram {
  int first;
  int size;
  int32_t counts[512 + 2 * slack];

  Histogram(int first_value, int value_count) : first(first_value), size(value_count) {
    for (int at = 0; at < size + slack; at += hn::Lanes(ints)) {
      hn::StoreU(hn::Zero(ints), ints, counts + at);
    }
  }

  HWY_INLINE void add(int at, Ints more) {
    hn::StoreU(hn::LoadU(ints, counts + at) + more, ints, counts + at);
  }

  HWY_INLINE double entropy(double per_pair) const {
    EnergyAndEntropy sums;
    sums.add(counts, size, per_pair);
    return sums.entropy();
  }
};

/// Integer sums, so that a variance loses nothing to cancellation.
struct Moments {
  int64_t total = 0;
  int64_t sum = 0;
  int64_t squares = 0;

  explicit Moments(const Histogram& histogram) {
    for (int at = 0; at < histogram.size; ++at) {
      const int64_t value = histogram.first + at;
      const int64_t count = histogram.counts[at];
      total += count;
      sum += value * count;
      squares += value * value * count;
    }
  }

  /// The variance, times total^2.
  __int128 scatter() const { return __int128{total} * squares - __int128{sum} * sum; }
};

/// 1 - exp(-x) for x in 0..16, from a series at x / 64 and six doublings. The C library's result
/// would depend on the CPU.
double one_minus_exp(double x) {
  const double t = x / 64;
  double y = t * (1 - t * (1.0 / 2 - t * (1.0 / 6 - t * (1.0 / 24 - t * (1.0 / 120)))));
  for (int doubling = 0; doubling < 6; ++doubling) y *= 2 - y;
  return y;
}

}  // namespace

void compute_statistics(const CountMatrix& matrix, HaralickStatistics& statistics) {
  const LevelRange rows = matrix.rows;
  const LevelRange columns = matrix.columns;
  const int height = rows.end - rows.first;
  const int width = columns.end - columns.first;
  Histogram x(rows.first, height);
  Histogram y(columns.first, width);
  Histogram sums(rows.first + columns.first, height + width - 1);
  Histogram offsets(columns.first - (rows.end - 1), height + width - 1);  // j - i
  const int lanes = static_cast<int>(hn::Lanes(ints));
  for (int i = 0; i < height; ++i) {
    auto row_sum = hn::Zero(ints);
    for (int j = 0; j < width; j += lanes) {
      const Ints cells = first_of(used_cells(matrix, rows.first + i) + j, width - j);
      row_sum = row_sum + cells;
      y.add(j, cells);
      sums.add(i + j, cells);
      offsets.add(height - 1 - i + j, cells);
    }
    x.counts[i] = hn::GetLane(hn::SumOfLanes(ints, row_sum));
  }
  const Moments of_x(x);
  const double per_pair = 1 / static_cast<double>(of_x.total);

  const EnergyAndEntropy joint = sum_cell_terms(matrix, per_pair);

  Histogram differences(0, std::max(-offsets.first + 1, offsets.first + offsets.size));
  for (int at = 0; at < offsets.size; ++at) {
    differences.counts[std::abs(offsets.first + at)] += offsets.counts[at];
  }
  double homogeneity = 0;
  for (int k = 0; k < differences.size; ++k) homogeneity += differences.counts[k] / (1.0 + k * k);

  const Moments of_y(y);
  const Moments of_sums(sums);
  const Moments of_differences(differences);
  const auto variance = [&](__int128 scatter) {
    return static_cast<double>(scatter) * per_pair * per_pair;
  };
  const double x_variance = variance(of_x.scatter());
  const double y_variance = variance(of_y.scatter());
  const double covariance = variance(of_sums.scatter() - of_x.scatter() - of_y.scatter()) / 2;
  const bool flat = x_variance == 0 || y_variance == 0;

  // Haralick's HXY1 and HXY2 both equal HX + HY.
  const double x_entropy = x.entropy(per_pair);
  const double y_entropy = y.entropy(per_pair);
  const double information = flat ? 0 : std::max(x_entropy + y_entropy - joint.entropy(), 0.0);
  const std::array<double, haralick_statistic_names.size()> values{
      joint.energy(),
      static_cast<double>(of_differences.squares) * per_pair,
      flat ? 1 : covariance / std::sqrt(x_variance * y_variance),
      x_variance,
      homogeneity * per_pair,
      static_cast<double>(of_sums.sum) * per_pair,
      variance(of_sums.scatter()),
      sums.entropy(per_pair),
      joint.entropy(),
      variance(of_differences.scatter()),
      differences.entropy(per_pair),
      information == 0 ? 0 : -information / std::max(x_entropy, y_entropy),
      std::sqrt(one_minus_exp(2 * information))};
  std::copy(values.begin(), values.end(), statistics.begin());
}

}  // namespace chromatex::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace chromatex {

HWY_EXPORT(compute_statistics);

HaralickStatistics haralick_statistics(const CountMatrix& matrix) {
  HaralickStatistics statistics;
  HWY_DYNAMIC_DISPATCH(compute_statistics)(matrix, statistics);
  return statistics;
}

}  // namespace chromatex
#endif
