#include <algorithm>
#include <cmath>
#include <iostream>
#include <numbers>
#include <set>

#include "core/random.hpp"
#include "image/colour/colour_levels.hpp"
#include "support/support.hpp"

namespace chromatex {
namespace {

constexpr std::array both_illuminants{Illuminant::d65, Illuminant::a};

struct PlainColour {
  std::array<double, component_count> values{};
  double& operator[](Component component) { return values[static_cast<size_t>(component)]; }
};

double ratio_or(double top, double bottom, double otherwise) {
  return bottom != 0 ? top / bottom : otherwise;
}

void add_cie_components(PlainColour& c, Illuminant illuminant) {
  using enum Component;
  std::array<double, 3> xyz{};
  std::array<double, 3> white{};
  std::array<double, 3> f{};
  for (size_t k = 0; k < 3; ++k) {
    const auto& row = rgb_to_xyz(illuminant)[k];
    c[std::array{x, y, z}[k]] = xyz[k] =
        (row[0] * c[red] + row[1] * c[green] + row[2] * c[blue]) / 255;
    white[k] = row[0] + row[1] + row[2];
    const double t = xyz[k] / white[k];
    f[k] = t > 216.0 / 24389 ? std::cbrt(t) : t * 841 / 108 + 4.0 / 29;
  }
  const std::array<double, 3>& lit = xyz[1] == 0 ? white : xyz;
  for (size_t k = 0; k < 3; ++k) {
    c[std::array{x_share, y_share, z_share}[k]] = lit[k] / (lit[0] + lit[1] + lit[2]);
  }
  const auto prime = [](const auto& of, size_t k) {
    return of[k] / (of[0] + 15 * of[1] + 3 * of[2]);
  };
  const double du = 4 * (prime(lit, 0) - prime(white, 0));
  const double dv = 9 * (prime(lit, 1) - prime(white, 1));
  c[l_star] = 116 * f[1] - 16;
  c[a_star] = 500 * (f[0] - f[1]);
  c[b_star] = 200 * (f[1] - f[2]);
  c[u_star] = 13 * c[l_star] * du;
  c[v_star] = 13 * c[l_star] * dv;
  c[s_uv] = 13 * std::hypot(du, dv);
}

/// The formulas as the manual gives them, in double precision.
PlainColour plain_colour(double R, double G, double B, Illuminant illuminant) {
  using enum Component;
  PlainColour c;
  const double sum = R + G + B;
  const double high = std::max({R, G, B});
  const double low = std::min({R, G, B});
  const double span = high - low;
  const double sine_60 = std::sqrt(3.0) / 2;
  c[red] = R;
  c[green] = G;
  c[blue] = B;
  add_cie_components(c, illuminant);
  c[red_share] = ratio_or(R, sum, 1.0 / 3);
  c[green_share] = ratio_or(G, sum, 1.0 / 3);
  c[blue_share] = ratio_or(B, sum, 1.0 / 3);
  c[a] = (std::log1p(R) + std::log1p(G) + std::log1p(B)) / 3;
  c[c1] = sine_60 * (std::log1p(R) - std::log1p(G));
  c[c2] = std::log1p(B) - (std::log1p(R) + std::log1p(G)) / 2;
  c[rg] = R - G;
  c[by] = 2 * B - R - G;
  c[luma] = 0.299 * R + 0.587 * G + 0.114 * B;
  c[i] = 0.596 * R - 0.275 * G - 0.321 * B;
  c[q] = 0.212 * R - 0.523 * G + 0.311 * B;
  c[u] = -0.147 * R - 0.289 * G + 0.436 * B;
  c[v] = 0.615 * R - 0.515 * G - 0.100 * B;
  c[ch1] = R - (G + B) / 2;
  c[ch2] = sine_60 * (B - G);
  c[i1] = sum / 3;
  c[i2] = (R - B) / 2;
  c[i3] = (2 * G - R - B) / 4;
  c[i4] = high;
  c[i5] = (high + low) / 2;
  c[i6] = 0.2125 * R + 0.7154 * G + 0.0721 * B;
  c[s1] = 1 - ratio_or(3 * low, sum, 1);
  c[s2] = std::hypot(c[red_share] - 1.0 / 3, c[green_share] - 1.0 / 3, c[blue_share] - 1.0 / 3);
  c[s3] = ratio_or(span, high, 0);
  c[s4] = ratio_or(span, std::min(high + low, 510 - high - low), 0);
  c[s5] = span;
  const auto wrapped = [&](double turns) { return span == 0 ? 0 : turns - std::floor(turns); };
  const auto angle = [&](double p, double r) {
    return wrapped(std::atan2(r, p) / (2 * std::numbers::pi));
  };
  for (const auto& [first, second, chroma, hue] : {std::array{c1, c2, c_c1c2, h_c1c2},
                                                   {rg, by, c_rgby, h_rgby},
                                                   {i, q, c_iq, h_iq},
                                                   {u, v, c_yuv, h_yuv},
                                                   {a_star, b_star, c_ab, h_ab},
                                                   {u_star, v_star, c_uv, h_uv},
                                                   {ch1, ch2, c_ch, h_ch},
                                                   {i2, i3, c_i2i3, h_i2i3}}) {
    c[chroma] = std::hypot(c[first], c[second]);
    c[hue] = angle(c[first], c[second]);
  }
  c[h1] = angle(c[ch1], -c[ch2]);
  c[h2] = wrapped((high == R   ? ratio_or(G - B, span, 0)
                   : high == G ? (B - R) / span + 2
                               : (R - G) / span + 4) /
                  6);
  return c;
}

int plain_level(double value, Component component, int levels, Illuminant illuminant) {
  const auto [low, high] = component_extremes(component, illuminant);
  const auto level =
      static_cast<int>(std::floor(levels * ((value - low) / (high - low) + 0x1p-20)));
  return is_angle(component) ? level % levels : std::clamp(level, 0, levels - 1);
}

std::vector<Component> every_component() {
  std::vector<Component> components(component_count);
  for (size_t k = 0; k < component_count; ++k) components[k] = static_cast<Component>(k);
  return components;
}

std::vector<uint8_t> levels_of(const std::vector<uint8_t>& rgb,
                               std::span<const Component> components, int levels,
                               Illuminant illuminant) {
  const size_t count = rgb.size() / 3;
  std::vector<uint8_t> planes(components.size() * count);
  Quantiser(components, levels, illuminant).quantise(rgb.data(), count, planes.data(), count);
  return planes;
}

std::vector<uint8_t> random_colours(size_t count) {
  RandomStream random(1, "colours");
  std::vector<uint8_t> rgb(3 * count);
  for (uint8_t& value : rgb) value = random.below(256);
  return rgb;
}

constexpr std::array tried_levels{10, 16, 255, 256};
/// For each component, how many colours have another level than the plain one.
using Misses = std::array<std::array<size_t, component_count>, tried_levels.size()>;

void add_misses(const std::vector<uint8_t>& rgb, Illuminant illuminant, Misses& misses) {
  const size_t count = rgb.size() / 3;
  std::vector<std::vector<uint8_t>> planes;
  for (int levels : tried_levels) {
    const auto& best = planes.emplace_back(levels_of(rgb, every_component(), levels, illuminant));
    on_every_simd_target(
        [&] { EXPECT_TRUE(levels_of(rgb, every_component(), levels, illuminant) == best); });
  }
  for (size_t at = 0; at < count; ++at) {
    const PlainColour colour =
        plain_colour(rgb[3 * at], rgb[3 * at + 1], rgb[3 * at + 2], illuminant);
    for (size_t tried = 0; tried < tried_levels.size(); ++tried) {
      const int levels = tried_levels[tried];
      for (size_t k = 0; k < component_count; ++k) {
        const auto component = static_cast<Component>(k);
        const int off = std::abs(planes[tried][k * count + at] -
                                 plain_level(colour.values[k], component, levels, illuminant));
        if (off == 0) continue;
        ++misses[tried][k];
        ASSERT_TRUE(off == 1 || (is_angle(component) && off == levels - 1)) << "component " << k;
      }
    }
  }
}

size_t most(const Misses& misses) {
  size_t worst = 0;
  for (const auto& counts : misses) worst = std::max(worst, std::ranges::max(counts));
  return worst;
}

TEST(ColourSpaces, HaveNamesAndShareComponents) {
  EXPECT_EQ(colour_space_names().size(), 28);
  std::set<Component> used;
  for (const std::string& space : colour_space_names()) {
    for (Component component : components_of(space)) used.insert(component);
  }
  EXPECT_EQ(used.size(), component_count);
  EXPECT_THAT(component_names("lab"), testing::ElementsAre("L*", "a*", "b*"));
  EXPECT_THAT(refusal([] { component_names("lab-polr"); }), testing::HasSubstr("'lab-polar'"));
}

TEST(ColourSpaces, PlainFormulasGiveThePublishedCoordinatesOfRed) {
  PlainColour red = plain_colour(255, 0, 0, Illuminant::d65);
  EXPECT_NEAR(red[Component::x_share], 0.64, 1e-4);
  EXPECT_NEAR(red[Component::y_share], 0.33, 1e-4);
  EXPECT_NEAR(red[Component::l_star], 53.24, 0.01);
  EXPECT_NEAR(red[Component::a_star], 80.09, 0.01);
  EXPECT_NEAR(red[Component::b_star], 67.20, 0.01);
  EXPECT_NEAR(red[Component::u_star], 175.01, 0.01);
  EXPECT_NEAR(red[Component::v_star], 37.76, 0.01);
}

TEST(ColourSpaces, ExtremesAreThoseOfTheCubesFaces) {
  for (Illuminant illuminant : both_illuminants) {
    PlainColour low = plain_colour(0, 0, 0, illuminant);
    PlainColour high = low;
    for (int point = 0; point < 6 << 16; ++point) {
      std::array rgb{point & 255, point >> 8 & 255, (point >> 16 & 1) * 255};
      std::rotate(rgb.begin(), rgb.begin() + (point >> 17), rgb.end());
      const PlainColour colour = plain_colour(rgb[0], rgb[1], rgb[2], illuminant);
      for (size_t k = 0; k < component_count; ++k) {
        low.values[k] = std::min(low.values[k], colour.values[k]);
        high.values[k] = std::max(high.values[k], colour.values[k]);
      }
    }
    for (Component component : every_component()) {
      if (is_angle(component)) continue;
      const Extremes stated = component_extremes(component, illuminant);
      EXPECT_NEAR(stated.low, low[component], 1e-9 * stated.high) << int(component);
      EXPECT_NEAR(stated.high, high[component], 1e-9 * stated.high) << int(component);
    }
  }
}

TEST(ColourLevels, MatchPlainFormulasOnASample) {
  constexpr size_t count = 1 << 16;
  for (Illuminant illuminant : both_illuminants) {
    Misses misses{};
    add_misses(random_colours(count), illuminant, misses);
    EXPECT_LE(most(misses), count / 10'000);
  }
}

// Takes minutes: run it with --gtest_also_run_disabled_tests after changing a formula.
TEST(ColourLevels, DISABLED_MatchPlainFormulasOnTheWholeCube) {
  for (Illuminant illuminant : both_illuminants) {
    Misses misses{};
    for (uint32_t red = 0; red < 256; ++red) {
      std::vector<uint8_t> rgb;
      for (uint32_t rest = 0; rest < 1 << 16; ++rest) {
        rgb.insert(rgb.end(), {uint8_t(red), uint8_t(rest >> 8), uint8_t(rest)});
      }
      add_misses(rgb, illuminant, misses);
    }
    EXPECT_LE(most(misses), (1 << 24) / 10'000);
    std::cout << "The worst component differs in " << most(misses) << " colours.\n";
  }
}

// Colours with a channel at 0 give every value of these: C1 ignores blue, and the rest added grey.
TEST(ColourLevels, AreExactWhereManyColoursShareAValue) {
  using enum Component;
  const std::array shared{c1,   c_rgby, c_iq, c_yuv,  c_ch, c_i2i3, h_rgby,
                          h_iq, h_yuv,  h_ch, h_i2i3, h1,   h2};
  constexpr size_t count = 3 << 16;
  std::vector<uint8_t> rgb(3 * count);
  std::vector<double> values(shared.size() * count);
  for (size_t at = 0; at < count; ++at) {
    uint8_t* pixel = &rgb[3 * at];
    pixel[at >> 16] = at & 255;
    pixel[((at >> 16) + 1) % 3] = at >> 8 & 255;
    PlainColour colour = plain_colour(pixel[0], pixel[1], pixel[2], Illuminant::d65);
    for (size_t k = 0; k < shared.size(); ++k) values[k * count + at] = colour[shared[k]];
  }
  for (int levels : {16, 208, 218, 236, 256}) {
    std::vector<uint8_t> expected(values.size());
    for (size_t at = 0; at < values.size(); ++at) {
      expected[at] = plain_level(values[at], shared[at / count], levels, Illuminant::d65);
    }
    on_every_simd_target([&] {
      EXPECT_TRUE(levels_of(rgb, shared, levels, Illuminant::d65) == expected) << levels;
    });
  }
}

// Many of their components lie exactly on a bin edge or an extreme, and greys have no hue.
TEST(ColourLevels, AreExactForGreysAndCorners) {
  std::vector<uint8_t> rgb;
  for (int grey = 0; grey < 256; ++grey) rgb.insert(rgb.end(), 3, grey);
  for (int corner = 0; corner < 64; ++corner) {
    for (int shift : {0, 2, 4}) rgb.push_back(std::array{0, 1, 254, 255}[corner >> shift & 3]);
  }
  for (Illuminant illuminant : both_illuminants) {
    Misses misses{};
    add_misses(rgb, illuminant, misses);
    EXPECT_EQ(most(misses), 0);
  }
}

TEST(ColourLevels, NestAndDoNotDependOnOtherComponents) {
  constexpr size_t count = 64 * 33;
  const std::vector<uint8_t> rgb = random_colours(count);
  const std::vector<uint8_t> fine = levels_of(rgb, every_component(), 240, Illuminant::a);
  for (Component component : every_component()) {
    for (int levels : {2, 15, 80, 240}) {
      std::vector<uint8_t> expected(count);
      for (size_t at = 0; at < count; ++at) {
        expected[at] = fine[static_cast<size_t>(component) * count + at] / (240 / levels);
      }
      EXPECT_EQ(levels_of(rgb, {&component, 1}, levels, Illuminant::a), expected);
    }
  }
}

}  // namespace
}  // namespace chromatex
