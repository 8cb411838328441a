// The planes of the pyramid, for moments_kernels.cpp. Highway includes this once for each target.
#if defined(CHROMATEX_GRADIENT_PLANES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CHROMATEX_GRADIENT_PLANES_INL
#undef CHROMATEX_GRADIENT_PLANES_INL
#else
#define CHROMATEX_GRADIENT_PLANES_INL
#endif

#include <hwy/highway.h>

#include <algorithm>

#include "core/aligned.hpp"
#include "features/gradients/descriptor.hpp"
#include "image/image.hpp"

HWY_BEFORE_NAMESPACE();
namespace chromatex::gradients::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr int widest = 16;
constexpr hn::CappedTag<float, widest> d;
constexpr int lanes = hn::MaxLanes(d);
using Floats = hn::Vec<decltype(d)>;

HWY_INLINE Floats all(double value) { return hn::Set(d, static_cast<float>(value)); }

/// The latest four rows of some planes. Vectors may overhang a row, and elements -1 and `width` are
/// free for copies of its ends.
struct Rows {
  Rows() = default;
  Rows(int columns, int rows, int plane_count)
      : width(columns),
        height(rows),
        planes(plane_count),
        stride(round_up(columns, widest) + widest),
        values(4 * stride * planes + 4 * widest) {}

  float* at(int y, int plane) { return &values[widest + ((y & 3) * planes + plane) * stride]; }
  float* clamped(int y, int plane) { return at(std::clamp(y, 0, height - 1), plane); }

  int width = 0;
  int height = 0;
  int planes = 0;
  int done = 0;  // rows so far
  size_t stride = 0;
  AlignedVector<float> values;
};

// The colour planes are R + G + B, R - B and 2G - R - B, which keeps the first levels exact. Under
// a mask, the colours and the directions each have a last plane that is positive wherever a pixel
// outside has contributed.
constexpr std::array<double, 3> colour_units = {1 / 3.0, 1 / 2.0, 1 / 4.0};

inline void append_colours(const ImageView& image, Rows& colours) {
  const int y = colours.done++;
  const uint8_t* HWY_RESTRICT rgb = image.row(y);
  float* HWY_RESTRICT sum = colours.at(y, 0);
  float* HWY_RESTRICT red_blue = colours.at(y, 1);
  float* HWY_RESTRICT green_magenta = colours.at(y, 2);
  const size_t width = image.width;
#pragma GCC ivdep
  for (size_t x = 0; x < width; ++x) {
    const int r = rgb[3 * x], g = rgb[3 * x + 1], b = rgb[3 * x + 2];
    sum[x] = static_cast<float>(r + g + b);
    red_blue[x] = static_cast<float>(r - b);
    green_magenta[x] = static_cast<float>(2 * g - r - b);
  }
  if (image.mask == nullptr) return;
  std::transform(image.mask_row(y), image.mask_row(y) + width, colours.at(y, 3),
                 [](uint8_t inside) { return inside == 0 ? 1.0F : 0.0F; });
}

HWY_INLINE void copy_ends(float* row, int width) {
  row[-1] = row[0];
  row[width] = row[width - 1];
}

/// Splits each gradient onto the two nearest of eight directions. Diagonals still lack their factor
/// of sqrt(2).
inline void append_directions(Rows& colours, Rows& edges) {
  const int y = edges.done++;
  const int width = edges.width;
  const size_t stride = edges.stride;
  float* out = edges.at(y, 0);
  float* middle = colours.at(y, 0);
  const float* above = colours.clamped(y - 1, 0);
  const float* below = colours.clamped(y + 1, 0);
  copy_ends(middle, width);
  for (int x = 0; x < width; x += lanes) {
    const Floats dx = hn::LoadU(d, middle + x + 1) - hn::LoadU(d, middle + x - 1);
    const Floats dy = hn::Load(d, below + x) - hn::Load(d, above + x);
    const Floats left = hn::Neg(dx), up = hn::Neg(dy);
    const Floats along[] = {dx - hn::Abs(dy),  hn::Min(dx, dy),    dy - hn::Abs(dx),
                            hn::Min(left, dy), left - hn::Abs(dy), hn::Min(left, up),
                            up - hn::Abs(dx),  hn::Min(dx, up)};
    for (int k = 0; k < directions; ++k) {
      hn::Store(hn::Max(along[k], hn::Zero(d)), d, out + k * stride + x);
    }
  }
  if (edges.planes == directions) return;
  const size_t mask = 3 * stride;
  copy_ends(middle + mask, width);
  for (size_t x = mask; x < mask + width; x += lanes) {
    const Floats across = hn::LoadU(d, middle + x - 1) + hn::LoadU(d, middle + x + 1);
    const Floats down = hn::Load(d, above + x) + hn::Load(d, middle + x) + hn::Load(d, below + x);
    hn::Store(across + down, d, out + directions * stride + x - mask);
  }
}

/// The filter that halves a length, on elements 2i - 1 .. 2i + 2. It is centred for even and odd
/// lengths alike, so that mirroring commutes with it.
struct HalvingFilter {
  explicit HalvingFilter(int length)
      : w0(all(length % 2 == 0 ? 0.125 : 0)),
        w1(all(length % 2 == 0 ? 0.375 : 0.25)),
        w2(all(length % 2 == 0 ? 0.375 : 0.5)),
        w3(all(length % 2 == 0 ? 0.125 : 0.25)) {}
  HWY_INLINE Floats operator()(Floats v0, Floats v1, Floats v2, Floats v3) const {
    return (w0 * v0 + w3 * v3) + (w1 * v1 + w2 * v2);
  }
  Floats w0, w1, w2, w3;
};

/// Appends a row to `half` if `full` now has all that it needs, and says whether it did.
inline bool append_halved(Rows& full, Rows& half, float* scratch) {
  const int y = half.done;
  if (y == half.height || full.done < std::min(2 * y + 3, full.height)) return false;
  ++half.done;
  const int width = full.width;
  const size_t stride = full.stride;
  const float* rows[] = {full.clamped(2 * y - 1, 0), full.at(2 * y, 0), full.at(2 * y + 1, 0),
                         full.clamped(2 * y + 2, 0)};
  const HalvingFilter down(full.height);
  for (size_t first = 0; first < full.planes * stride; first += stride) {
    for (size_t x = first; x < first + width; x += lanes) {
      hn::Store(down(hn::Load(d, rows[0] + x), hn::Load(d, rows[1] + x), hn::Load(d, rows[2] + x),
                     hn::Load(d, rows[3] + x)),
                d, scratch + x);
    }
  }
  for (int plane = 0; plane < full.planes; ++plane) copy_ends(scratch + plane * stride, width);
  const HalvingFilter across(width);
  for (int plane = 0; plane < full.planes; ++plane, scratch += stride) {
    float* out = half.at(y, plane);
    for (int x = 0; x < width - 1; x += 2 * lanes) {
      Floats v0, v1, v2, v3;
      hn::LoadInterleaved2(d, scratch + x - 1, v0, v1);
      hn::LoadInterleaved2(d, scratch + x + 1, v2, v3);
      hn::Store(across(v0, v1, v2, v3), d, out + x / 2);
    }
  }
  return true;
}

}  // namespace chromatex::gradients::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
