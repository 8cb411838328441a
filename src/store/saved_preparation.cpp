#include "store/saved_preparation.hpp"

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
}

Preparation read_preparation(const H5File& file) {
  const auto count = [&](std::string_view name, int most = INT_MAX) {
    return read_setting(file, name, 0, most).value_or(0);
  };
  return {.bit_depth = count("bit_depth", 16),
          .shrink = count("shrink"),
          .crop = count("crop"),
          .tile = count("tile"),
          .mask = {read_setting(file, "mask_value", INT_MIN, INT_MAX),
                   static_cast<MaskOrientation>(count("mask_orientation", 2))}};
}

}  // namespace chromatex
