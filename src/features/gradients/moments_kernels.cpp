// The image streams through a pyramid that keeps four rows of each plane. Every lane of a vector
// works on its own pixel or descriptor, with no fused multiply-add, so the vector width changes
// no bit.
#include "features/gradients/moments_kernels.hpp"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "core/aligned.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "features/gradients/moments_kernels.cpp"
#include <hwy/foreach_target.h>

#include "features/gradients/planes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace chromatex::gradients::HWY_NAMESPACE {
namespace {

// Descriptors wait in a batch with a row for each coordinate: the even, the odd, and rows of zeros
// that fill the last tile of products.
constexpr size_t tile = 4;
constexpr size_t padded_odd_size = round_up(odd_size, tile);
constexpr size_t batch_size = 1024;
constexpr size_t batch_stride = batch_size + 32;

/// Adds the products of `count` descriptors, whose number is a multiple of 32, to the lower
/// triangle of `sums`.
void add_products(const int16_t* batch, size_t count, Matrix<double>& sums) {
  constexpr hn::CappedTag<int32_t, widest> d32;
  constexpr hn::CappedTag<int16_t, 2 * widest> d16;
  constexpr size_t height = tile;
  constexpr size_t width = lanes == widest ? tile : 2;  // what the registers hold
  constexpr size_t most_steps = 128;
  static_assert(most_steps * 2 * (largest_integer + 1) * (largest_integer + 1) <= INT32_MAX);
  for (size_t begin = 0; begin < count; begin += most_steps * hn::Lanes(d16)) {
    const size_t end = std::min(count, begin + most_steps * hn::Lanes(d16));
    for (size_t top = 0; top < sums.rows(); top += height) {
      for (size_t left = 0; left < top + height; left += width) {
        hn::Vec<decltype(d32)> first[height * width], second[height * width];
#pragma GCC unroll 16
        for (size_t k = 0; k < height * width; ++k) first[k] = second[k] = hn::Zero(d32);
        for (size_t x = begin; x < end; x += hn::Lanes(d16)) {
#pragma GCC unroll 16
          for (size_t k = 0; k < height * width; ++k) {
            first[k] = hn::ReorderWidenMulAccumulate(
                d32, hn::Load(d16, batch + (top + k / width) * batch_stride + x),
                hn::Load(d16, batch + (left + k % width) * batch_stride + x), first[k], second[k]);
          }
        }
#pragma GCC unroll 16
        for (size_t k = 0; k < height * width; ++k) {
          // The lanes' total may pass 2^31. Its upper bits and its wrapped value give it exactly.
          const auto both = first[k] + second[k];
          const int64_t rough = hn::GetLane(hn::SumOfLanes(d32, hn::ShiftRight<8>(both)));
          const uint32_t wrapped =
              hn::GetLane(hn::SumOfLanes(hn::RebindToUnsigned<decltype(d32)>(),
                                         hn::BitCast(hn::RebindToUnsigned<decltype(d32)>(), both)));
          sums(top + k / width, left + k % width) +=
              static_cast<double>(rough * 256 + (wrapped - static_cast<uint32_t>(rough * 256)));
        }
      }
    }
  }
}

/// ln(x) for x from 1 to 400, to about 1e-5, as 16 artanh((y - 1) / (y + 1)) with y = x^(1/8).
HWY_INLINE Floats logarithm(Floats x) {
  const Floats y = hn::Sqrt(hn::Sqrt(hn::Sqrt(x)));
  const Floats z = (y - all(1)) / (y + all(1));
  Floats series = hn::Zero(d);
  for (int power = 9; power > 0; power -= 2) series = series * (z * z) + all(16.0 / power);
  return series * z;
}

/// The descriptors of the 3x3 blocks at one size of cell.
class Level {
 public:
  Level() = default;
  Level(const Rows& edges, int16_t* batch, MomentSums& sums)
      : roots_(edges.width, edges.height, directions + 1), batch_(batch), sums_(&sums) {
    sums.even = Matrix<double>(even_size, even_size);
    sums.odd = Matrix<double>(padded_odd_size, padded_odd_size);
  }

  /// Takes the latest row of `edges`, and adds the blocks that it completes.
  void add_row(Rows& edges, Rows& colours) {
    if (sums_ == nullptr) return;
    const int y = roots_.done++;
    append_roots(edges.at(y, 0), roots_.at(y, 0));
    if (y < 2) return;
    const Block roots(roots_, y), colour(colours, y), edge(edges, y);
    for (int x = 0; x < edges.width - 2; x += lanes) {
      const int blocks = std::min(lanes, edges.width - 2 - x);
      auto counted = hn::FirstN(d, blocks);
      if (edges.planes > directions) counted = hn::And(counted, edge.sum(directions, x) == all(0));
      if (hn::AllFalse(d, counted)) continue;
      Floats values[descriptor_size];
      describe(roots, colour, x, values);
      if (waiting_ + blocks > batch_size) flush();
      store(values, counted);
      waiting_ += blocks;
      sums_->descriptors += hn::CountTrue(d, counted);
    }
    if (roots_.done == roots_.height) flush();
  }

 private:
  /// The cells of the blocks whose bottom row is y.
  struct Block {
    Block(Rows& rows, int y) : stride(rows.stride) {
      const float *top = rows.at(y - 2, 0), *middle = rows.at(y - 1, 0), *bottom = rows.at(y, 0);
      starts = {middle + 1, middle + 2, bottom + 2, bottom + 1, bottom,
                middle,     top,        top + 1,    top + 2};
    }
    HWY_INLINE Floats at(int plane, int cell, int x) const {
      return hn::LoadU(d, starts[cell] + plane * stride + x);
    }
    HWY_INLINE Floats sum(int plane, int x) const {
      // Opposite cells go first, so that turns and flips round alike.
      const auto pair = [&](int cell)
                            HWY_ATTR { return at(plane, cell, x) + at(plane, cell + 4, x); };
      return ((pair(1) + pair(3)) + (pair(2) + pair(4))) + at(plane, 0, x);
    }
    std::array<const float*, cells> starts;
    size_t stride;
  };

  /// The square root of each direction's strength, and in a last plane their sum before the root.
  void append_roots(const float* edges, float* roots) const {
    const size_t stride = roots_.stride;
    for (int x = 0; x < roots_.width; x += lanes) {
      Floats total = hn::Zero(d);
      for (int k = 0; k < directions; ++k) {
        const double unit = colour_units[0] * (k % 2 == 0 ? 1 : std::numbers::sqrt2);
        const Floats strength = hn::Load(d, edges + k * stride + x) * all(unit);
        total = total + strength;
        hn::Store(hn::Sqrt(strength), d, roots + k * stride + x);
      }
      hn::Store(total, d, roots + directions * stride + x);
    }
  }

  /// Replaces ring[k] by ring[(k + turn) % 8], with each lane's own turn.
  static HWY_INLINE void rotate(Floats (&ring)[directions],
                                hn::Vec<hn::RebindToSigned<decltype(d)>> turn) {
#pragma GCC unroll 3
    for (int step = 1; step < directions; step *= 2) {
      const auto moves =
          hn::RebindMask(d, hn::TestBit(turn, hn::Set(hn::RebindToSigned<decltype(d)>(), step)));
      Floats moved[directions];
      for (int k = 0; k < directions; ++k) {
        moved[k] = hn::IfThenElse(moves, ring[(k + step) % directions], ring[k]);
      }
      for (int k = 0; k < directions; ++k) ring[k] = moved[k];
    }
  }

  /// The descriptors from position x on, turned to their main directions, in integer steps.
  static HWY_INLINE void describe(const Block& roots, const Block& colours, int x, Floats* values) {
    Floats total = hn::Zero(d), best = all(-1), main_direction = hn::Zero(d);
    for (int k = 0; k < directions; ++k) {
      const Floats sum = roots.sum(k, x);
      const Floats score = sum + roots.at(k, 0, x);
      main_direction = hn::IfThenElse(score > best, all(k), main_direction);
      best = hn::Max(best, score);
      total = total + sum;
    }
    const auto turn = hn::NearestInt(main_direction);
    const Floats strength = roots.sum(directions, x);
    const Floats mean = total * all(1.0 / first_colour);
    const Floats gain = all(steps_per_unit(0)) / hn::Sqrt(strength + all(9));
    // A turn moves direction and cell together, so each offset between the two makes one ring.
    Floats ring[directions];
#pragma GCC unroll 9
    for (int offset = 0; offset <= directions; ++offset) {
      const auto cell = [&](int k) { return offset == directions ? 0 : 1 + (k + offset) % 8; };
      for (int k = 0; k < directions; ++k) ring[k] = (roots.at(k, cell(k), x) - mean) * gain;
      rotate(ring, turn);
      for (int k = 0; k < directions; ++k) values[k * cells + cell(k)] = ring[k];
    }

    constexpr std::array gains = {1.0, 2.5, 3.5};
    constexpr std::array mean_scales = {400.0, 60.0, 40.0};
    const auto set_whole = [&](int k, Floats value, double factor) HWY_ATTR {
      values[first_whole + k] = value * all(factor * steps_per_unit(first_whole + k));
    };
    Floats means[3], length = all(100);
#pragma GCC unroll 3
    for (int plane = 0; plane < 3; ++plane) {
      const double unit = colour_units[plane];
      means[plane] = colours.sum(plane, x) / all(cells);
      Floats squares = hn::Zero(d);
      for (int cell = 0; cell < cells; ++cell) {
        const Floats deviation = colours.at(plane, cell, x) - means[plane];
        squares = squares + deviation * deviation;
      }
      length = length + squares * all(unit * gains[plane] * unit * gains[plane]);
      set_whole(1 + plane, means[plane], unit / mean_scales[plane]);
      if (plane > 0) set_whole(3 + plane, hn::Sqrt(squares), unit / 3 / 15);
    }
    const Floats layout_gain = all(0.6 * steps_per_unit(first_colour)) / hn::Sqrt(length);
#pragma GCC unroll 3
    for (int plane = 0; plane < 3; ++plane) {
      const Floats factor = layout_gain * all(colour_units[plane] * gains[plane]);
      Floats* layout = values + first_colour + plane * cells;
      layout[0] = (colours.at(plane, 0, x) - means[plane]) * factor;
      for (int k = 0; k < 8; ++k) ring[k] = (colours.at(plane, 1 + k, x) - means[plane]) * factor;
      rotate(ring, turn);
      for (int k = 0; k < 8; ++k) layout[1 + k] = ring[k];
    }
    set_whole(0, logarithm(all(1) + strength * all(1.0 / cells)), 0.1);
    set_whole(6, all(1), 0.2);
  }

  /// Appends the even and odd coordinates to the batch, with zeros for blocks that do not count.
  HWY_INLINE void store(const Floats* values, hn::Mask<decltype(d)> counted) const {
    int16_t* column = batch_ + waiting_;
    const auto put = [&](size_t row, Floats value) HWY_ATTR {
      constexpr hn::Rebind<int16_t, decltype(d)> d16;
      const auto rounded = hn::NearestInt(hn::IfThenElseZero(counted, value));
      hn::StoreU(hn::DemoteTo(d16, rounded), d16, column + row * batch_stride);
    };
#pragma GCC unroll 106
    for (int value = 0; value < descriptor_size; ++value) {
      const int other = mirrored(value);
      if (other == value) put(coordinates[value].even, values[value]);
      if (other <= value) continue;
      put(coordinates[value].even, values[value] + values[other]);
      put(even_size + coordinates[value].odd, values[value] - values[other]);
    }
  }

  void flush() {
    const size_t count = round_up(waiting_, 32);
    for (size_t row = 0; row < descriptor_size; ++row) {
      std::fill_n(batch_ + row * batch_stride + waiting_, count - waiting_, 0);
    }
    add_products(batch_, count, sums_->even);
    add_products(batch_ + even_size * batch_stride, count, sums_->odd);
    waiting_ = 0;
  }

  Rows roots_;
  int16_t* batch_ = nullptr;
  size_t waiting_ = 0;
  MomentSums* sums_ = nullptr;  // null for a level that is not wanted
};

/// Octave k takes the gradients of the image halved k times. Halved twice more, they are the cells
/// of level k + 1. Level 0 has those of octave 0, halved once.
class Pyramid {
 public:
  Pyramid(const ImageView& image, int first, int end, MomentSums* sums) {
    thread_local std::array<AlignedVector<int16_t>, most_levels> batches;
    const int mask_planes = image.mask != nullptr ? 1 : 0;
    const auto rows = [&](int halvings, int planes) {
      return Rows(image.width >> halvings, image.height >> halvings, planes + mask_planes);
    };
    for (int k = 0; k <= end; ++k) colours_.push_back(rows(k, 3));
    for (int k = std::max(first - 1, 0); k < end - 1; ++k) {
      edges_[k] = {rows(k, directions), rows(k + 1, directions), rows(k + 2, directions)};
    }
    for (int k = first; k < end; ++k) {
      batches[k].resize((even_size + padded_odd_size) * batch_stride);
      levels_[k] = Level(k == 0 ? edges_[0][1] : edges_[k - 1][2], batches[k].data(), sums[k]);
    }
    scratch_.resize(colours_[0].stride * (directions + 1) + 4 * widest);
  }

  void add_row(const ImageView& image) {
    append_colours(image, colours_[0]);
    pass_on(0);
  }

 private:
  /// Does all that the latest row of colours_[k] makes possible.
  void pass_on(size_t k) {
    float* scratch = &scratch_[widest];
    Rows& colours = colours_[k];
    if (k + 1 < colours_.size() && append_halved(colours, colours_[k + 1], scratch)) pass_on(k + 1);
    if (k >= edges_.size()) return;
    auto& [full, half, quarter] = edges_[k];
    // A gradient needs the row below it, except at the bottom.
    const int ready = colours.done == colours.height ? colours.done : colours.done - 1;
    while (full.done < std::min(ready, full.height)) {
      append_directions(colours, full);
      if (!append_halved(full, half, scratch)) continue;
      if (k == 0) levels_[0].add_row(half, colours_[1]);
      if (append_halved(half, quarter, scratch)) levels_[k + 1].add_row(quarter, colours_[k + 2]);
    }
  }

  std::vector<Rows> colours_;
  std::array<std::array<Rows, 3>, most_levels - 1> edges_;  // empty for octaves that are not wanted
  std::array<Level, most_levels> levels_;
  AlignedVector<float> scratch_;
};

}  // namespace

void sum_moments(const ImageView& image, int first, int end, MomentSums* sums) {
  Pyramid pyramid(image, first, end, sums);
  for (int y = 0; y < image.height; ++y) pyramid.add_row(image);
}

}  // namespace chromatex::gradients::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace chromatex::gradients {

HWY_EXPORT(sum_moments);

std::array<MomentSums, most_levels> moment_sums(const ImageView& image, int first, int end) {
  std::array<MomentSums, most_levels> sums;
  HWY_DYNAMIC_DISPATCH(sum_moments)(image, first, end, sums.data());
  return sums;
}

}  // namespace chromatex::gradients
#endif
