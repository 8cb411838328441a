#include "features/gradients/gradients.hpp"

#include <algorithm>
#include <format>

#include "core/error.hpp"
#include "features/gradients/moments_kernels.hpp"
#include "features/gradients/root_kernels.hpp"

namespace chromatex {
namespace gradients {
namespace {

constexpr std::array<const char*, 2> scale_names = {"fine", "coarse"};
constexpr int fine_levels = 2;

/// A value's weight in its even coordinate, or in its odd one, once those have unit length.
constexpr double weight(int value) {
  return mirrored(value) == value ? 1 : 1 / std::numbers::sqrt2;
}

/// The square root of the mean of some levels' moments, as its even and odd blocks.
struct Root {
  Root() = default;
  explicit Root(std::span<const MomentSums* const> levels) {
    // One integer step of each coordinate, in the orthonormal basis.
    std::array<double, even_size> even_units{};
    std::array<double, odd_size> odd_units{};
    for (int value = 0; value < descriptor_size; ++value) {
      const double unit = weight(value) / steps_per_unit(value);
      even_units[coordinates[value].even] = unit;
      if (coordinates[value].odd >= 0) odd_units[coordinates[value].odd] = unit;
    }
    const auto root_of = [&](Matrix<double> MomentSums::* block, std::span<const double> units) {
      Matrix<double> moments(units.size(), units.size());
      for (const MomentSums* level : levels) {
        const double share = 1 / static_cast<double>(level->descriptors * levels.size());
        for (size_t i = 0; i < units.size(); ++i) {
          for (size_t j = 0; j <= i; ++j) {
            moments(i, j) += (level->*block)(i, j) * (share * units[i] * units[j]);
          }
        }
      }
      return square_root(moments);
    };
    even = root_of(&MomentSums::even, even_units);
    odd = root_of(&MomentSums::odd, odd_units);
  }

  Matrix<float> even;
  Matrix<float> odd;
};

class GradientExtractor final : public Extractor {
 public:
  explicit GradientExtractor(std::span<const Column> columns) {
    for (int position = 0; const Column& column : columns) {
      const auto [scale, i, j] = column.parameters;
      const auto [even_i, odd_i] = coordinates[i];
      const auto [even_j, odd_j] = coordinates[j];
      const auto even_weight = static_cast<float>(weight(i) * weight(j));
      Entry entry{position++, even_i * int{even_size} + even_j, 0, even_weight, 0};
      if (odd_i >= 0 && odd_j >= 0) {
        entry.odd = odd_i * int{odd_size} + odd_j;
        entry.odd_weight = (i < mirrored(i)) == (j < mirrored(j)) ? 0.5F : -0.5F;
      }
      entries_[scale].push_back(entry);
    }
  }

  void extract(const ImageView& image, std::span<float> values) const override {
    const int side = std::min(image.width, image.height);
    if (side < smallest_side) {
      refuse("{}x{} pixels are too few: gradient features need {}x{}", image.width, image.height,
             smallest_side, smallest_side);
    }
    int end = fine_levels;
    while (!entries_[1].empty() && end < most_levels && side >> (end - 1) >= smallest_side) ++end;
    // A small image, or a mask, can leave the coarse scale with only the fine levels.
    const bool coarse_alone = entries_[0].empty() && end > fine_levels && image.mask == nullptr;
    const auto sums = moment_sums(image, coarse_alone ? fine_levels : 0, end);
    if (!coarse_alone && sums[0].descriptors == 0) {
      refuse("the mask leaves no square of about 10x10 pixels, which gradient features need");
    }
    std::vector<const MomentSums*> levels;
    for (int k = 0; k < end; ++k) {
      levels.push_back(k == 0 || sums[k].descriptors > 0 ? &sums[k] : levels.back());
    }
    const std::span<const MomentSums* const> all = levels;
    const std::array scales = {all.first(fine_levels), all.subspan(std::min(fine_levels, end - 1))};
    for (const auto& [entries, own_levels] : std::views::zip(entries_, scales)) {
      if (entries.empty()) continue;
      const Root root(own_levels);
      for (const Entry& entry : entries) {
        values[entry.position] = entry.even_weight * root.even.values()[entry.even] +
                                 entry.odd_weight * root.odd.values()[entry.odd];
      }
    }
  }

 private:
  /// An entry of the whole root, as a weighted sum of an entry of each block.
  struct Entry {
    int position;
    int even;
    int odd;
    float even_weight;
    float odd_weight;
  };
  std::array<std::vector<Entry>, scale_names.size()> entries_;
};

/// Angles count from the block's main direction.
std::string value_words(int value) {
  constexpr std::array planes = {"brightness", "red-blue", "green-magenta"};
  constexpr std::array whole = {"edge strength",      "mean brightness", "mean red-blue",
                                "mean green-magenta", "red-blue spread", "green-magenta spread",
                                "a constant"};
  if (value >= first_whole) return whole[value - first_whole];
  const int plane = value / cells;
  const int cell = value % cells;
  const std::string place = cell == 0 ? "centre" : std::format("{}° cell", 45 * (cell - 1));
  return plane < directions ? std::format("{}° gradients in the {}", 45 * plane, place)
                            : std::format("{} in the {}", planes[plane - directions], place);
}

class GradientFamily final : public FeatureFamily {
 public:
  std::string name() const override { return "gradients"; }

  std::vector<Column> columns(const FeatureOptions& /*options*/, size_t /*part*/) const override {
    const auto words = std::views::iota(0, descriptor_size) | std::views::transform(value_words) |
                       std::ranges::to<std::vector>();
    std::vector<Column> columns;
    for (int scale = 0; scale < int{scale_names.size()}; ++scale) {
      for (int i = 0; i < descriptor_size; ++i) {
        for (int j = i; j < descriptor_size; ++j) {
          // Mirroring makes entries equal in pairs, of which the first is kept.
          const int a = mirrored(i), b = mirrored(j);
          if (std::pair(std::min(a, b), std::max(a, b)) < std::pair(i, j)) continue;
          columns.push_back(
              {.name = std::format("gradients/{}/m{}-{}", scale_names[scale], i, j),
               .parameters = {scale, i, j},
               .signed_root = false,
               .meaning = std::format("Moment of {} with {}, in {} patterns", words[i],
                                      i == j ? "itself" : words[j], scale_names[scale]),
               .source = std::format("{} gradients", scale_names[scale])});
        }
      }
    }
    return columns;
  }

  std::unique_ptr<Extractor> extractor(std::span<const Column> columns) const override {
    return std::make_unique<GradientExtractor>(columns);
  }

  /// The two roots take as long as this many pixels.
  double relative_cost(double pixels) const override { return pixels + 12'000; }
};

}  // namespace
}  // namespace gradients

std::unique_ptr<FeatureFamily> gradients_family() {
  return std::make_unique<gradients::GradientFamily>();
}

}  // namespace chromatex
