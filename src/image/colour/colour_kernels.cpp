// Only +, -, *, / and square roots, each correctly rounded and never fused, so that every
// instruction set gives the same levels.
#include <algorithm>
#include <bit>
#include <bitset>
#include <climits>
#include <numbers>

#include "image/colour/colour_levels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "image/colour/colour_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace chromatex::HWY_NAMESPACE {
namespace {
namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<float, Quantiser::batch / 4> floats;
constexpr hn::RebindToSigned<decltype(floats)> ints;
constexpr hn::RebindToUnsigned<decltype(floats)> words;
using Floats = hn::Vec<decltype(floats)>;

/// Added to R, G and B. Rounding loses it everywhere but in black, which becomes a very dark grey:
/// no ratio then divides by 0, and black has the white point's chromaticity.
constexpr float glimmer = 1e-12F;
constexpr float sine_60 = std::numbers::sqrt3_v<float> / 2;

HWY_INLINE Floats all(float value) { return hn::Set(floats, value); }

/// a + b x + ..., two terms at a time, which halves the chain of dependent operations.
template <class... Rest>
HWY_INLINE Floats polynomial(Floats x, float a, float b, float c, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return (all(a) + x * all(b)) + (x * x) * all(c);
  } else {
    return (all(a) + x * all(b)) + (x * x) * polynomial(x, c, rest...);
  }
}

/// With x = 2^e m and m near 1, ln x = e ln 2 + 2 atanh((m - 1) / (m + 1)).
HWY_INLINE Floats logarithm(Floats x) {
  const auto bits = hn::BitCast(ints, x);
  const auto e = hn::ShiftRight<23>(bits - hn::BitCast(ints, all(0.70710678F)));
  const Floats m = hn::BitCast(floats, bits - hn::ShiftLeft<23>(e));
  const Floats s = (m - all(1)) / (m + all(1));
  return hn::ConvertTo(floats, e) * all(std::numbers::ln2_v<float>) +
         s * polynomial(s * s, 2.0F, 2.0F / 3, 2.0F / 5, 2.0F / 7, 2.0F / 9);
}

/// The CIE's cube root with a linear foot. A third of the bits is within 4% of the root; one step
/// of Halley's method and one of Newton's do the rest.
HWY_INLINE Floats cie_root(Floats t) {
  const Floats third = hn::ConvertTo(floats, hn::BitCast(ints, t)) * all(1.0F / 3);
  Floats y = hn::BitCast(floats, hn::ConvertTo(ints, third) + hn::Set(ints, 0x2A5119F2));
  const Floats cube = y * y * y;
  y = y * (cube + t + t) / (cube + cube + t);
  y = y + (t / (y * y) - y) * all(1.0F / 3);
  return hn::IfThenElse(t > all(216.0F / 24389), y, t * all(841.0F / 108) + all(4.0F / 29));
}

/// The angle of (p, q) in turns, 0..1, and 0 at the origin. In the first quadrant it is
/// 1/8 + atan((q - p) / (q + p)); the polynomial is a minimax fit, good to 4e-8 of a turn.
HWY_INLINE Floats turns(Floats p, Floats q) {
  p = p + all(glimmer);
  const Floats t = (hn::Abs(q) - hn::Abs(p)) / (hn::Abs(q) + hn::Abs(p));
  const Floats from_vertical =
      all(0.125F) - t * polynomial(t * t, 0.159154324F, -0.0530262381F, 0.0315251167F,
                                   -0.0210615144F, 0.0126724939F, -0.00534827135F, 0.00108412836F);
  const Floats from_half = all(0.25F) + hn::Xor(from_vertical, hn::And(p, hn::SignBit(floats)));
  return all(0.5F) - hn::CopySign(from_half, q);
}

/// The hue of HSV and HLS: the way round the colour hexagon, in turns.
HWY_INLINE Floats hexagon_turns(Floats r, Floats g, Floats b, Floats high, Floats span) {
  const Floats top = hn::IfThenElse(high == r, g - b, hn::IfThenElse(high == g, b - r, r - g));
  const Floats corner = hn::IfThenElse(high == r, hn::IfThenElseZero(g < b, all(6)),
                                       hn::IfThenElse(high == g, all(2), all(4)));
  return (top / hn::Max(span, all(1)) + corner) * all(1.0F / 6);
}

/// Values on the way to components, numbered after them.
enum class Step {
  bg = component_count,
  sum,
  low,
  log_rg,
  log_bg,
  xyz_sum,
  fx,
  fy,
  fz,
  d,
  du,
  dv,
  end
};

/// A run of pixels that fits the first-level cache. Each value is computed when first asked for.
class Block {
 public:
  static constexpr size_t capacity = 256;

  Block(const Quantiser& quantiser, size_t stride) : plan_(quantiser), stride_(stride) {}

  void convert(const uint8_t* rgb, size_t count, uint8_t* planes) {
    rgb_ = rgb;
    count_ = count;
    planes_ = planes;
    known_.reset();
    split_channels(rgb);
    // Going backwards, whatever is still unknown feeds nothing else. Its values go to one shared
    // place, to spare the cache.
    for (size_t index = component_count; index-- > 0;) {
      if (plan_.outputs[index].plane >= 0 && !known_[index]) {
        compute(static_cast<Component>(index), {index, unused_});
      }
    }
  }

 private:
  using Values = const float*;
  struct Target {
    size_t index;
    float* values;
  };
  static constexpr size_t value_count = static_cast<size_t>(Step::end);

  /// Each 32-bit lane carries four pixels in turn. Its bytes go to four vectors here, and fill()
  /// packs four vectors of levels the same way, so no byte ever crosses lanes.
  void split_channels(const uint8_t* rgb) {
    const hn::CappedTag<uint8_t, Quantiser::batch> bytes;
    for (size_t at = 0; at < count_; at += hn::Lanes(bytes)) {
      hn::Vec<decltype(bytes)> r, g, b;
      hn::LoadInterleaved3(bytes, rgb + 3 * at, r, g, b);
      hn::Store(r, bytes, reinterpret_cast<uint8_t*>(channels_[0]) + at);
      hn::Store(g, bytes, reinterpret_cast<uint8_t*>(channels_[1]) + at);
      hn::Store(b, bytes, reinterpret_cast<uint8_t*>(channels_[2]) + at);
    }
    const size_t lanes = hn::Lanes(floats);
    for (size_t channel = 0; channel < 3; ++channel) {
      for (size_t at = 0; at < count_; at += 4 * lanes) {
        auto four = hn::Load(ints, channels_[channel] + at / 4);
        for (size_t part = 0; part < 4; ++part, four = hn::ShiftRight<8>(four)) {
          const Floats value = hn::ConvertTo(floats, hn::And(four, hn::Set(ints, 255)));
          hn::Store(value + all(glimmer), floats, values_[channel] + at + part * lanes);
        }
      }
    }
  }

  template <class Name>
  Values get(Name name) {
    const auto index = static_cast<size_t>(name);
    if (index >= 3 && !known_[index]) {
      compute(name, {index, values_[index]});
      known_[index] = true;
    }
    return values_[index];
  }

  /// Applies `formula` to the inputs. The fraction bits of the float 1 + u are u in fixed point,
  /// so their product with 2 * levels has the level in its top byte. If `Checked`, pixels near a
  /// bin edge are done again precisely.
  template <bool Checked = false, class Formula, class... Inputs>
  HWY_INLINE void fill(Target target, Formula formula, Inputs... inputs) {
    const size_t lanes = hn::Lanes(floats);
    const size_t count = count_;
    if (target.index >= component_count || plan_.outputs[target.index].plane < 0) {
      for (size_t at = 0; at < count; at += lanes) {
        hn::Store(formula(hn::Load(floats, inputs + at)...), floats, target.values + at);
      }
      return;
    }
    const Quantiser::Output output = plan_.outputs[target.index];
    uint8_t* plane = planes_ + output.plane * stride_;
    const auto clip =
        hn::Set(ints, is_angle(static_cast<Component>(target.index)) ? INT_MAX : 0x3FFFFFFF);
    const auto factor = hn::Set(words, 2 * plan_.levels);
    const int doubt = 3 * 2 * plan_.levels;  // three last bits of u, in the product
    uint64_t doubtful = 0;
    for (size_t start = 0; start < count; start += 4 * lanes) {
      auto four = hn::Zero(words);
      auto nearest = hn::Set(ints, INT_MAX);
      Floats values[4];  // all before any store, so that the four chains can overlap
#pragma GCC unroll 4
      for (size_t part = 0; part < 4; ++part) {
        values[part] = formula(hn::Load(floats, inputs + start + part * lanes)...);
      }
#pragma GCC unroll 4
      for (size_t part = 0; part < 4; ++part) {
        const Floats value = values[part];
        hn::Store(value, floats, target.values + start + part * lanes);
        const auto bits = hn::BitCast(ints, value * all(output.scale) + all(output.offset));
        const auto u = hn::And(hn::BitCast(words, hn::Min(bits, clip)), hn::Set(words, 0x7FFFFF));
        four = hn::OrAnd(hn::ShiftRight<8>(four), u * factor, hn::Set(words, 0xFF000000));
        const auto past_edge = hn::BitCast(ints, u * factor) + hn::Set(ints, doubt);
        nearest = hn::Min(nearest, hn::And(past_edge, hn::Set(ints, 0xFFFFFF)));
      }
      hn::StoreU(four, words, reinterpret_cast<uint32_t*>(plane + start));
      if (Checked && !hn::AllFalse(ints, nearest < hn::Set(ints, 2 * doubt))) {
        doubtful |= uint64_t{1} << (start / (4 * lanes));
      }
    }
    for (; doubtful != 0; doubtful &= doubtful - 1) {
      const size_t start = 4 * lanes * std::countr_zero(doubtful);
      plan_.quantise_precisely(static_cast<Component>(target.index), rgb_ + 3 * start, 4 * lanes,
                               plane + start);
    }
  }

// A formula of the vectors p, q, r and so on.
#define FORMULA(result, ...) [=](__VA_ARGS__) HWY_ATTR { return result; }
  using F = Floats;

  HWY_NOINLINE void affine(Target to, float scale, Values first, float offset) {
    fill(to, FORMULA(all(scale) * p + all(offset), F p), first);
  }
  HWY_NOINLINE void mix(Target to, float a, Values first, float b, Values second) {
    fill(to, FORMULA(all(a) * p + all(b) * q, F p, F q), first, second);
  }
  HWY_NOINLINE void mix(Target to, Quantiser::Weights w, Values first, Values second,
                        Values third) {
    fill(to, FORMULA(all(w[0]) * p + all(w[1]) * q + all(w[2]) * r, F p, F q, F r), first, second,
         third);
  }
  void mix_rgb(Target to, Quantiser::Weights w) { mix(to, w, values_[0], values_[1], values_[2]); }
  HWY_NOINLINE void product(Target to, Values first, Values second) {
    fill(to, FORMULA(p * q, F p, F q), first, second);
  }
  HWY_NOINLINE void ratio(Target to, Values top, Values bottom) {
    fill(to, FORMULA(p / q, F p, F q), top, bottom);
  }
  HWY_NOINLINE void log_ratio(Target to, Values top, Values bottom) {
    fill(to, FORMULA(logarithm((p + all(1)) / (q + all(1))), F p, F q), top, bottom);
  }
  HWY_NOINLINE void root(Target to, Values value, float scale) {
    fill(to, FORMULA(cie_root(p * all(scale)), F p), value);
  }
  /// a* or b*. The last factor clears what rounding leaves in greys.
  HWY_NOINLINE void lab_axis(Target to, float scale, Values first, Values second) {
    fill(to, FORMULA(all(scale) * (p - q) * hn::Min(span, all(1)), F p, F q, F span), first, second,
         get(Component::s5));
  }
  HWY_NOINLINE void chroma(Target to, Values first, Values second) {
    fill<true>(to, FORMULA(hn::Sqrt(p * p + q * q), F p, F q), first, second);
  }
  HWY_NOINLINE void hue(Target to, Values first, Values second) {
    fill<true>(to, FORMULA(turns(p, q), F p, F q), first, second);
  }

  // clang-format off
  HWY_NOINLINE void compute(Step step, Target to) {
    using enum Component;
    const Values R = values_[0], G = values_[1], B = values_[2];
    switch (step) {
      case Step::bg: return mix(to, 1, B, -1, G);
      case Step::sum: return mix_rgb(to, {1, 1, 1});
      case Step::low: return mix(to, 1, get(i4), -1, get(s5));
      case Step::log_rg: return log_ratio(to, R, G);
      case Step::log_bg: return log_ratio(to, B, G);
      case Step::xyz_sum: return mix(to, {1, 1, 1}, get(x), get(y), get(z));
      case Step::fx: return root(to, get(x), plan_.per_white[0]);
      case Step::fy: return root(to, get(y), plan_.per_white[1]);
      case Step::fz: return root(to, get(z), plan_.per_white[2]);
      case Step::d: return mix_rgb(to, plan_.uv_divisor);
      default:
        const Quantiser::Weights w = plan_.uv[step == Step::du ? 0 : 1];
        return fill(to, FORMULA((all(w[0]) * p + all(w[2]) * q) / d, F p, F q, F d),
                    get(rg), get(Step::bg), get(Step::d));
    }
  }

  HWY_NOINLINE void compute(Component component, Target to) {
    using enum Component;
    const Values R = values_[0], G = values_[1], B = values_[2];
    switch (component) {
      case red: case green: case blue: return affine(to, 1, values_[to.index], 0);
      case rg: return mix(to, 1, R, -1, G);
      // Taken from R - G and B - G, these are exactly 0 for greys.
      case by: case i2: case i3: case ch1: case ch2: case i: case q: case u: case v: {
        const auto [of_rg, of_bg] = opponent_weights(component).value();
        return mix(to, float(of_rg), get(rg), float(of_bg), get(Step::bg));
      }
      case i1: return affine(to, 1.0F / 3, get(Step::sum), 0);
      case red_share: return ratio(to, R, get(Step::sum));
      case green_share: return ratio(to, G, get(Step::sum));
      case blue_share: return ratio(to, B, get(Step::sum));
      case i4: return fill(to, FORMULA(hn::Max(hn::Max(r, g), b), F r, F g, F b), R, G, B);
      case s5: return fill(to, FORMULA(high - hn::Min(hn::Min(r, g), b), F high, F r, F g, F b),
                           get(i4), R, G, B);
      case i5: return mix(to, 1, get(i4), -0.5F, get(s5));
      case i6: return mix_rgb(to, {0.2125F, 0.7154F, 0.0721F});
      case s1: return fill(to, FORMULA((sum - all(3) * low) / sum, F sum, F low),
                           get(Step::sum), get(Step::low));
      // The distance of (r, g, b) from grey.
      case s2: return fill(to, FORMULA(hn::Sqrt((p * p + q * q) * all(2.0F / 3)) / sum,
                                       F p, F q, F sum), get(ch1), get(ch2), get(Step::sum));
      case s3: return ratio(to, get(s5), get(i4));
      case s4: return fill(to, FORMULA(span / hn::Max(all(2) * hn::Min(mid, all(255) - mid), all(1)),
                                       F span, F mid), get(s5), get(i5));
      case x: return mix_rgb(to, plan_.xyz[0]);
      case y: return mix_rgb(to, plan_.xyz[1]);
      case z: return mix_rgb(to, plan_.xyz[2]);
      case x_share: return ratio(to, get(x), get(Step::xyz_sum));
      case y_share: return ratio(to, get(y), get(Step::xyz_sum));
      case z_share: return ratio(to, get(z), get(Step::xyz_sum));
      case a: return fill(to, FORMULA(logarithm((r + all(1)) * (g + all(1)) * (b + all(1))) *
                                      all(1.0F / 3), F r, F g, F b), R, G, B);
      case c1: return fill<true>(to, FORMULA(all(sine_60) * p, F p), get(Step::log_rg));
      case c2: return mix(to, 1, get(Step::log_bg), -0.5F, get(Step::log_rg));
      case luma: return mix_rgb(to, {0.299F, 0.587F, 0.114F});
      case l_star: return affine(to, 116, get(Step::fy), -16);
      case a_star: return lab_axis(to, 500, get(Step::fx), get(Step::fy));
      case b_star: return lab_axis(to, 200, get(Step::fy), get(Step::fz));
      case s_uv: return chroma(to, get(Step::du), get(Step::dv));
      case u_star: return product(to, get(l_star), get(Step::du));
      case v_star: return product(to, get(l_star), get(Step::dv));
      case c_uv: return product(to, get(l_star), get(s_uv));
      case h_uv: return hue(to, get(Step::du), get(Step::dv));
      case c_c1c2: case c_rgby: case c_iq: case c_yuv: case c_ab: case c_ch: case c_i2i3:
        return chroma(to, get(axes_of(component)[0]), get(axes_of(component)[1]));
      case h_c1c2: case h_rgby: case h_iq: case h_yuv: case h_ab: case h_ch: case h_i2i3:
        return hue(to, get(axes_of(component)[0]), get(axes_of(component)[1]));
      case h1: return fill<true>(to, FORMULA(all(1) - p, F p), get(h_ch));
      case h2: return fill(to, hexagon_turns, R, G, B, get(i4), get(s5));
    }
  }
  // clang-format on
#undef FORMULA

  alignas(64) float values_[value_count][capacity];
  alignas(64) float unused_[capacity];
  alignas(64) int32_t channels_[3][capacity / 4];
  const Quantiser& plan_;
  size_t stride_;
  const uint8_t* rgb_ = nullptr;
  size_t count_ = 0;
  uint8_t* planes_ = nullptr;
  std::bitset<value_count> known_;
};

}  // namespace

void quantise_pixels(const Quantiser& quantiser, const uint8_t* rgb, size_t count, uint8_t* planes,
                     size_t stride) {
  Block block(quantiser, stride);
  for (size_t at = 0; at < count; at += Block::capacity) {
    block.convert(rgb + 3 * at, std::min(Block::capacity, count - at), planes + at);
  }
}

}  // namespace chromatex::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace chromatex {

HWY_EXPORT(quantise_pixels);

void Quantiser::quantise(const uint8_t* rgb, size_t count, uint8_t* planes, size_t stride) const {
  HWY_DYNAMIC_DISPATCH(quantise_pixels)(*this, rgb, count, planes, stride);
}

}  // namespace chromatex
#endif
