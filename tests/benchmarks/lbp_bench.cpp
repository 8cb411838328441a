#include "benchmarks/extraction.hpp"
#include "image/synthetic/synthetic.hpp"

// NOLINTNEXTLINE(bugprone-exception-escape): an error may end a benchmark.
int main(int argc, char** argv) {
  using namespace chromatex;
  const auto add = [](const char* name, const std::vector<std::string>& names, const Image& image) {
    register_extraction(name, extractor_for("lbp", names), {image});
  };
  const std::vector<std::string> all = names_in_family("lbp");
  Image tile = synthetic_texture(0, 0, 128, 1);
  add("texture_64", all, synthetic_texture(0, 0, 64, 1));
  add("texture_128", all, tile);
  add("noise_128", all, noise_picture(128, 128));
  add("flat_128", all, Image(128, 128));
  add("three_histograms_128", {"lbp/r/r1/b0", "lbp/i2/r2/b0", "lbp/g/r4/b0"}, tile);
  add("noise_12_megapixels", all, noise_picture(4000, 3000));
  for (int i = 0; i < 128 * 128; ++i) tile.mask.push_back(i % 37 == 0 ? 0 : 255);
  add("masked_128", all, tile);

  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
}
