#include <cstring>

#include "linalg/byte_points.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "linalg/byte_points_kernels.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace chromatex::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Words = hn::ScalableTag<int32_t>;
using WordVector = hn::Vec<Words>;
constexpr size_t lanes = hn::MaxLanes(Words());

#if HWY_TARGET == HWY_AVX3_DL

constexpr size_t tile_rows = 6;
constexpr size_t tile_vectors = 4;

/// Four bytes in each lane.
using Quads = WordVector;
HWY_INLINE Quads unsigned_quads(WordVector bytes) { return bytes; }
HWY_INLINE Quads signed_quads(WordVector bytes) { return bytes; }

/// In each lane, a running sum of dot products of four unsigned with four signed bytes.
struct Sum {
  WordVector lanes = hn::Zero(Words());
  // Highway 1.0 checks that the CPU has this instruction, but does not let the compiler use it.
  HWY_INLINE void add(Quads a, Quads b) {
    asm("vpdpbusd %2, %1, %0" : "+v"(lanes.raw) : "v"(a.raw), "v"(b.raw));
  }
  HWY_INLINE WordVector total() const { return lanes; }
};

#else

constexpr size_t tile_rows = lanes >= 16 ? 6 : 3;
constexpr size_t tile_vectors = 2;
using Halves = hn::Repartition<int16_t, Words>;

/// Four bytes in each lane, widened to two pairs of 16 bits.
struct Quads {
  hn::Vec<Halves> even;
  hn::Vec<Halves> odd;
};

HWY_INLINE Quads unsigned_quads(WordVector bytes) {
  const auto halves = hn::BitCast(Halves(), bytes);
  const auto low_byte = hn::Set(Halves(), 255);
  return {hn::And(halves, low_byte), hn::And(hn::ShiftRight<8>(halves), low_byte)};
}

HWY_INLINE Quads signed_quads(WordVector bytes) {
  const auto halves = hn::BitCast(Halves(), bytes);
  return {hn::ShiftRight<8>(hn::ShiftLeft<8>(halves)), hn::ShiftRight<8>(halves)};
}

struct Sum {
  WordVector first = hn::Zero(Words());
  WordVector second = hn::Zero(Words());
  HWY_INLINE void add(const Quads& a, const Quads& b) {
    first = hn::ReorderWidenMulAccumulate(Words(), a.even, b.even, first, second);
    first = hn::ReorderWidenMulAccumulate(Words(), a.odd, b.odd, first, second);
  }
  HWY_INLINE WordVector total() const { return hn::RearrangeToOddPlusEven(first, second); }
};

#endif

/// A tile of sums that fills the registers.
HWY_INLINE void add_tile_dots(const uint8_t* a, size_t a_stride, const int8_t* panel, size_t depth,
                              double* target, size_t stride) {
  Sum sums[tile_rows][tile_vectors];
  for (size_t k = 0; k < depth; k += 4, panel += 4 * BytePoints::panel_points) {
    Quads points[tile_vectors];
#pragma GCC unroll 4
    for (size_t j = 0; j < tile_vectors; ++j) {
      const auto bytes = hn::Load(hn::Repartition<int8_t, Words>(), panel + 4 * lanes * j);
      points[j] = signed_quads(hn::BitCast(Words(), bytes));
    }
#pragma GCC unroll 6
    for (size_t i = 0; i < tile_rows; ++i) {
      int32_t word = 0;
      std::memcpy(&word, a + i * a_stride + k, sizeof word);
      const Quads query = unsigned_quads(hn::Set(Words(), word));
#pragma GCC unroll 4
      for (size_t j = 0; j < tile_vectors; ++j) sums[i][j].add(query, points[j]);
    }
  }
  HWY_ALIGN int32_t dots[tile_rows][tile_vectors * lanes];
#pragma GCC unroll 6
  for (size_t i = 0; i < tile_rows; ++i) {
#pragma GCC unroll 4
    for (size_t j = 0; j < tile_vectors; ++j)
      hn::Store(sums[i][j].total(), Words(), &dots[i][j * lanes]);
  }
  for (size_t i = 0; i < tile_rows; ++i) {
    for (size_t j = 0; j < tile_vectors * lanes; ++j) target[i * stride + j] += dots[i][j];
  }
}

}  // namespace

void add_panel_dots(const uint8_t* a, size_t a_stride, size_t rows, const int8_t* panel,
                    size_t depth, double* target, size_t stride) {
  for (size_t row = 0; row < rows; row += tile_rows) {
    for (size_t point = 0; point < BytePoints::panel_points; point += tile_vectors * lanes) {
      add_tile_dots(a + row * a_stride, a_stride, panel + 4 * point, depth,
                    target + row * stride + point, stride);
    }
  }
}

}  // namespace chromatex::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace chromatex {

HWY_EXPORT(add_panel_dots);

void add_panel_dots(const uint8_t* a, size_t a_stride, size_t rows, const int8_t* panel,
                    size_t depth, double* target, size_t stride) {
  HWY_DYNAMIC_DISPATCH(add_panel_dots)(a, a_stride, rows, panel, depth, target, stride);
}

}  // namespace chromatex
#endif
