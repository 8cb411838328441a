#include "benchmarks/extraction.hpp"
#include "image/synthetic/synthetic.hpp"

// NOLINTNEXTLINE(bugprone-exception-escape): an error may end a benchmark.
int main(int argc, char** argv) {
  using namespace chromatex;
  const auto add = [](const char* name, const std::vector<std::string>& names, const Image& image) {
    register_extraction(name, extractor_for("gradients", names), {image});
  };
  const std::vector<std::string> all = names_in_family("gradients");
  Image tile = synthetic_texture(0, 0, 256, 1);
  add("texture_12", all, synthetic_texture(0, 0, 12, 1));
  add("texture_64", all, synthetic_texture(0, 0, 64, 1));
  add("texture_256", all, tile);
  add("fine_256", {all.front()}, tile);
  add("coarse_256", {all.back()}, tile);
  add("noise_12_megapixels", all, noise_picture(4000, 3000));
  for (int i = 0; i < 256 * 256; ++i) tile.mask.push_back(i % 256 < 200 ? 255 : 0);
  add("masked_256", all, tile);

  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
}
