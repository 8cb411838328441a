#include "core/error.hpp"
#include "image/formats/raster.hpp"

namespace chromatex {

void read_sun_raster(std::string_view file, PixelSink& sink) {
  constexpr size_t header = 32;
  constexpr uint32_t standard = 1, rgb_order = 3;
  const auto field = [&](size_t index) { return field_at(file, 4 * index, 4, ByteOrder::big); };
  const size_t bits = field(3), type = field(5), map_size = field(7);
  Raster raster;
  raster.width = field(1);
  raster.height = field(2);
  if ((bits != 8 && bits != 24) || (type > standard && type != rgb_order)) {
    refuse("it is a Sun raster that is compressed, or not of 8 or 24 bits. Save it as PNG");
  }
  check_pixel_limit(raster);
  // Rows are padded to an even length.
  const size_t row_size = raster.width * bits / 8, stride = (row_size + 1) / 2 * 2;
  const size_t start = header + map_size;
  if (start + stride * (raster.height - 1) + row_size > file.size()) refuse_truncated();
  raster.model = bits == 24     ? (type == rgb_order ? ColourModel::rgb : ColourModel::bgr)
                 : map_size > 0 ? ColourModel::palette
                                : ColourModel::grey;
  // The colour map holds all reds, then all greens, then all blues.
  for (size_t index = 0, size = map_size / 3; bits == 8 && index < size && index < 256; ++index) {
    const auto part = [&](size_t c) { return uint8_t(file[header + c * size + index]); };
    raster.palette.push_back({part(0), part(1), part(2), 255});
    raster.revised_mask |= (part(0) + part(1) + part(2) == 0) != (index == 0);
  }
  if (!sink.begin(raster)) return;
  for (int y = 0; y < raster.height; ++y)
    sink.put({&file[start + y * stride], y, int(raster.width)});
}

}  // namespace chromatex
