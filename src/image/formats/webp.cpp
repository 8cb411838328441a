#include <webp/decode.h>
#include <webp/demux.h>

#include <memory>

#include "core/error.hpp"
#include "image/formats/raster.hpp"

namespace chromatex {

void read_webp(std::string_view file, PixelSink& sink) {
  const auto damaged = [] { refuse("the WebP is truncated or damaged"); };
  const WebPData data{reinterpret_cast<const uint8_t*>(file.data()), file.size()};
  const std::unique_ptr<WebPDemuxer, decltype(&WebPDemuxDelete)> parts(WebPDemux(&data),
                                                                       WebPDemuxDelete);
  WebPBitstreamFeatures features;
  if (!parts || WebPGetFeatures(data.bytes, data.size, &features) != VP8_STATUS_OK) damaged();
  if (features.has_animation) refuse_animation(WebPDemuxGetI(parts.get(), WEBP_FF_FRAME_COUNT));

  Raster raster;
  raster.width = features.width;
  raster.height = features.height;
  raster.alpha = features.has_alpha;
  raster.lossy = features.format == 1;
  if (WebPChunkIterator exif; WebPDemuxGetChunk(parts.get(), "EXIF", 1, &exif)) {
    raster.orientation =
        exif_orientation({reinterpret_cast<const char*>(exif.chunk.bytes), exif.chunk.size});
    WebPDemuxReleaseChunkIterator(&exif);
  }
  if (!sink.begin(raster)) return;

  const size_t stride = raster.width * raster.pixel_bytes();
  std::vector<uint8_t> samples(stride * raster.height);
  const auto decode_into = raster.alpha ? WebPDecodeRGBAInto : WebPDecodeRGBInto;
  if (!decode_into(data.bytes, data.size, samples.data(), samples.size(), int(stride))) damaged();
  for (int y = 0; y < features.height; ++y) sink.put({&samples[y * stride], y, features.width});
}

}  // namespace chromatex
