#include "api/segment.hpp"

#include "extraction/scan.hpp"
#include "features/neutrosophic/stages.hpp"
#include "image/encode.hpp"

namespace chromatex {

void segment(const Options& options) {
  Image picture;
  try {
    PreparedImage file(options.data, {.bit_depth = options.preparation.bit_depth});
    if (options.preparation.bit_depth == 0) refuse_if_dark(file.source().depth_evidence());
    const Image image = file.read(file.bounds());
    picture = draw_stages(image.view(), options.features.neutrosophic);
  } catch (const Error& error) {
    throw Error(error.status(), std::format("{}: {}", options.data.string(), error.what()));
  }
  if (fs::exists(options.out) && fs::equivalent(options.out, options.data)) {
    refuse("--out would overwrite the image");
  }
  if (options.out.has_parent_path()) make_folder(options.out.parent_path());
  write_file(options.out, encode_png(picture.view()));
}

}  // namespace chromatex
