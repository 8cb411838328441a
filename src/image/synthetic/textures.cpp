#include <array>
#include <cmath>
#include <format>
#include <numbers>
#include <vector>

#include "core/random.hpp"
#include "image/synthetic/noise.hpp"
#include "image/synthetic/synthetic.hpp"

namespace chromatex {
namespace synthetic {
namespace {

enum class Material { wood, weave, granite, marble, ripples, spots };
constexpr std::array<const char*, 6> material_names = {"wood",   "weave",   "granite",
                                                       "marble", "ripples", "spots"};

using Rgb = std::array<float, 3>;

// A pixel is base + relief * pattern + fleck * (a finer field) + noise, under a sloping light.
struct Recipe {
  Material material;
  float grain;       // pixels to a cell of the pattern
  float elongation;  // of the cells
  float angle;
  float fleck_grain;
  Rgb base;
  Rgb relief;
  Rgb fleck;
  float noise = 0;
  std::array<float, 2> slope{};  // of the light, over the whole tile
  uint32_t key = 0;
};

// A colour of the given lightness, `chroma` away from grey towards `hue`, in turns.
Rgb tinted(float lightness, float chroma, float hue) {
  return {lightness + chroma * wave(hue), lightness + chroma * wave(hue - 1.0F / 3),
          lightness + chroma * wave(hue + 1.0F / 3)};
}

// Classes do not depend on the seed, so that every seed gives a task about as hard.
Recipe class_recipe(int label) {
  RandomStream random(0, "texture class", label);
  // Multiples of irrational steps keep any number of classes well spread.
  const auto spread = [&](double step) { return float(std::fmod(0.5 + label * step, 1.0)); };
  Recipe recipe{};
  recipe.material = static_cast<Material>(label % material_names.size());
  recipe.grain = 4 + 5 * spread(0.7549);
  recipe.elongation = random.uniform(1, 2);
  recipe.angle = random.uniform(0, std::numbers::pi);
  recipe.fleck_grain = 1.5F + 2.5F * spread(0.5698);
  recipe.base = tinted(130, 14, spread(0.618));
  recipe.relief = tinted(42, 8, spread(0.4142));
  recipe.fleck = tinted(8, 10, spread(0.3028));
  return recipe;
}

// What changes from one photograph of a material to the next. The colour cast is as large as the
// classes' tints, so features of colour alone mislead and selection pays.
Recipe photographed(Recipe recipe, RandomStream& random) {
  recipe.grain *= random.uniform(0.88, 1.12);
  recipe.angle += random.uniform(-0.2, 0.2);
  const float exposure = random.uniform(0.8, 1.2);
  for (size_t c = 0; c < 3; ++c) {
    recipe.base[c] = exposure * (recipe.base[c] + random.uniform(-16, 16));
    recipe.relief[c] *= exposure;
    recipe.fleck[c] *= exposure;
  }
  recipe.noise = random.uniform(2, 8);
  for (float& slope : recipe.slope) slope = random.uniform(-0.15, 0.15);
  recipe.key = random.bits();
  return recipe;
}

// In about -1..1, at (u, v) in cells, from a coarse and a fine noise there.
float pattern(Material material, float u, float v, float coarse, float fine) {
  switch (material) {
    case Material::wood:
      return 0.55F * wave(0.7F * v + 1.3F * coarse) + 0.55F * fine;
    case Material::weave:
      return 0.9F * wave(0.8F * u + 0.15F * coarse) * wave(0.6F * v + 0.15F * coarse) + 0.4F * fine;
    case Material::granite:
      return 0.4F * coarse + fine;
    case Material::marble:
      return 0.9F - 2.1F * std::min(std::abs(coarse + 0.55F * fine), 0.8F);
    case Material::ripples:
      return 0.7F * wave(0.45F * v + 0.5F * coarse + 0.2F * fine);
    case Material::spots:
      break;
  }
  return std::clamp(0.6F - 3 * fine, -0.8F, 0.4F) + 0.25F * coarse;
}

Image render(const Recipe& recipe, int side) {
  const float cosine = std::cos(double(recipe.angle)) / recipe.grain;
  const float sine = std::sin(double(recipe.angle)) / recipe.grain;
  const float squeeze = 1 / recipe.elongation;
  const float fleck_scale = 1 / recipe.fleck_grain;
  const uint32_t key = recipe.key;
  const float phase = lattice_value(key, 0, 0) * 8;
  Image image(side, side);
  // Separate passes over a row compile to vector code.
  std::vector<float> us(side), vs(side), coarse(side), fine(side), flecks(side), relief(side);
  for (int y = 0; y < side; ++y) {
    for (int x = 0; x < side; ++x) {
      us[x] = (float(x) * cosine + float(y) * sine) * squeeze + phase;
      vs[x] = float(y) * cosine - float(x) * sine + phase;
    }
    for (int x = 0; x < side; ++x) coarse[x] = value_noise(key + 1, 0.3F * us[x], 0.3F * vs[x]);
    for (int x = 0; x < side; ++x) fine[x] = value_noise(key + 2, us[x], vs[x]);
    for (int x = 0; x < side; ++x) {
      flecks[x] = value_noise(key + 3, float(x) * fleck_scale, float(y) * fleck_scale);
    }
    for (int x = 0; x < side; ++x) {
      relief[x] = pattern(recipe.material, us[x], vs[x], coarse[x], fine[x]);
    }
    const float left_light = 1 + recipe.slope[1] * (float(y) / side - 0.5F) - recipe.slope[0] / 2;
    const float light_step = recipe.slope[0] / side;
    uint8_t* row = image.pixel(0, y);
    for (int c = 0; c < 3; ++c) {
      const float base = recipe.base[c], depth = recipe.relief[c], fleck = recipe.fleck[c];
      const float noise = recipe.noise;
      float* levels = fine.data();
      for (int x = 0; x < side; ++x) {
        levels[x] =
            (left_light + light_step * float(x)) * (base + depth * relief[x] + fleck * flecks[x]) +
            noise * lattice_value(key + 4 + c, x, y);
      }
      for (int x = 0; x < side; ++x) row[3 * x + c] = to_byte(levels[x]);
    }
  }
  return image;
}

}  // namespace
}  // namespace synthetic

std::string texture_class_name(int label) {
  const auto& names = synthetic::material_names;
  return std::format("{}-{}", names[label % names.size()], label / names.size() + 1);
}

Image synthetic_texture(int label, int index, int side, uint64_t seed) {
  RandomStream random(seed, "texture", label, index);
  return synthetic::render(synthetic::photographed(synthetic::class_recipe(label), random), side);
}

}  // namespace chromatex
