#include "fuzz/harness.hpp"
#include "image/decode.hpp"
#include "image/mask.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace chromatex;
  return fuzz(data, size, [](std::string_view bytes) {
    const ImageHeader header = read_header(bytes);
    if (header.width * header.height > 1 << 16) return;  // only slower
    Image image = decode(bytes);
    require(image.width == header.width && image.height == header.height);
    depth_evidence(bytes);
    decode_mask(bytes, header, {.value = 1});
  });
}
