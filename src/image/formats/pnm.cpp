#include <charconv>

#include "core/error.hpp"
#include "image/formats/raster.hpp"

namespace chromatex {

void read_pnm(std::string_view file, PixelSink& sink) {
  size_t position = 2;
  const auto next_number = [&](size_t most_digits = 10) {
    while ((position = file.find_first_not_of(" \t\r\n\v\f", position)) < file.size() &&
           file[position] == '#') {
      position = file.find_first_of("\r\n", position);
    }
    if (position >= file.size()) refuse_truncated();
    const std::string_view digits = file.substr(position, most_digits);
    uint32_t value = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
    if (error != std::errc()) refuse("the PNM is damaged: a number is missing");
    position = end - file.data();
    return value;
  };
  const bool text = file[1] <= '3', bitmap = file[1] == '1' || file[1] == '4';
  Raster raster;
  raster.model = file[1] == '3' || file[1] == '6' ? ColourModel::rgb : ColourModel::grey;
  raster.width = next_number();
  raster.height = next_number();
  check_pixel_limit(raster);
  const uint32_t maximum = bitmap ? 1 : next_number();
  if (maximum < 1 || maximum > 65535) refuse("its PNM header is damaged");
  raster.maximum = int(maximum);
  raster.revised_image = text && 255 % maximum != 0 && !raster.wide();  // was rounded down

  // A value takes at least a byte as text.
  const int bits = text ? 8 : bitmap ? 1 : raster.wide() ? 16 : 8;
  const size_t count = raster.width * raster.channels(), stride = (count * bits + 7) / 8;
  const size_t start = position + 1, end = start + stride * raster.height;
  if (end > file.size()) refuse_truncated();
  if (!text && file.substr(end).starts_with(file.substr(0, 2))) {
    refuse("it holds several images. Save them as separate files");
  }
  if (!sink.begin(raster)) return;

  std::vector<uint16_t> words(count);
  auto* const bytes = reinterpret_cast<uint8_t*>(words.data());
  const bool as_stored = !text && bits == 8;
  for (int y = 0; y < raster.height; ++y) {
    const void* row = &file[start + y * stride];
    for (size_t k = 0; !as_stored && k < count; ++k) {
      const uint32_t value = text ? next_number(bitmap ? 1 : 10) : packed_value(row, k, bits);
      if (value > maximum) refuse("it is damaged: a value is above its stated maximum");
      if (raster.wide()) words[k] = value;
      // In a bitmap, 1 is black.
      if (!raster.wide()) bytes[k] = bitmap ? 1 - value : value;
    }
    sink.put({as_stored ? row : bytes, y, int(raster.width)});
  }
}

}  // namespace chromatex
