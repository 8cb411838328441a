#include "store/saved_preparation.hpp"

#include <algorithm>
#include <array>
#include <climits>
#include <format>

namespace chromatex {
namespace {

template <class T>
std::optional<T> read_setting(const H5File& file, std::string_view name, T least, T most) {
  const std::string dataset = std::format("options/{}", name);
  if (!file.has(dataset)) return std::nullopt;
  const std::vector<T> values = file.read<T>(dataset);
  if (values.size() == 1 && values[0] >= least && values[0] <= most) return values[0];
  file.damaged(std::format("its {} is wrong", name));
}

}  // namespace

void write_preparation(const H5File& file, const Preparation& preparation) {
  const auto write = [&](std::string_view name, auto value) {
    file.write(std::format("options/{}", name), std::vector{value});
  };
  write("bit_depth", preparation.bit_depth);
  write("shrink", preparation.shrink);
  write("crop", preparation.crop);
  write("tile", preparation.tile);
  write("mask_orientation", static_cast<int>(preparation.mask.orientation));
  if (preparation.mask.value) write("mask_value", *preparation.mask.value);
  if (preparation.mpp > 0) write("mpp", preparation.mpp);
  if (preparation.model_mpp > 0) write("model_mpp", preparation.model_mpp);
  if (preparation.loose_side > 0) write("loose_side", preparation.loose_side);
  if (preparation.level > 0) write("level", preparation.level);
  if (preparation.tissue) write("tissue", int{*preparation.tissue});
  if (preparation.bands.empty()) return;
  std::vector<double> ends;
  for (const auto [low, high] : preparation.ranges) ends.append_range(std::array{low, high});
  file.write("options/bands", preparation.bands);
  file.write("options/ranges", ends);
}

Preparation read_preparation(const H5File& file) {
  const auto count = [&](std::string_view name, int most = INT_MAX) {
    return read_setting(file, name, 0, most).value_or(0);
  };
  const auto scale = [&](std::string_view name) {
    return read_setting(file, name, 1e-9, 1e15).value_or(0);
  };
  Preparation preparation{
      .bit_depth = count("bit_depth", 16),
      .shrink = count("shrink"),
      .crop = count("crop"),
      .tile = count("tile"),
      .mask = {read_setting(file, "mask_value", INT_MIN, INT_MAX),
               static_cast<MaskOrientation>(count("mask_orientation", 2))},
      .mpp = scale("mpp"),
      .level = count("level"),
      .tissue = read_setting(file, "tissue", 0, 1).transform([](int on) { return on != 0; }),
      .from_model = true,
      .model_mpp = scale("model_mpp"),
      .loose_side = count("loose_side")};
  if (!file.has("options/bands")) return preparation;
  preparation.bands = file.read<int>("options/bands");
  const std::vector<double> ends = file.read<double>("options/ranges");
  for (size_t k = 0; k + 1 < ends.size() && ends[k] < ends[k + 1]; k += 2) {
    preparation.ranges.push_back({ends[k], ends[k + 1]});
  }
  const size_t bands = preparation.bands.size();
  if (bands == 0 || bands % 3 != 0 || bands != preparation.ranges.size() ||
      std::ranges::min(preparation.bands) < 1) {
    file.damaged("its bands are wrong");
  }
  return preparation;
}

}  // namespace chromatex
