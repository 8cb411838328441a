#include "benchmarks/extraction.hpp"
#include "image/synthetic/synthetic.hpp"

// NOLINTNEXTLINE(bugprone-exception-escape): an error may end a benchmark.
int main(int argc, char** argv) {
  using namespace chromatex;
  const auto add = [](const char* name, const NeutrosophicOptions& options,
                      const std::vector<Image>& images) {
    const std::vector<std::string> names =
        names_in_family("neutrosophic", with_neutrosophic(options));
    register_extraction(name, extractor_for("neutrosophic", names, with_neutrosophic(options)),
                        images);
  };
  std::vector<Image> scenes;
  std::vector<Image> textures;
  for (int label = 0; label < 8; ++label) {
    scenes.push_back(synthetic_scene(label, 0, 1));
    textures.push_back(synthetic_texture(label, 0, 384, 1));
  }
  add("scenes", {}, scenes);
  add("textures", {}, textures);
  add("noise", {}, {noise_picture(256, 256)});
  add("flat", {}, {Image(256, 256)});
  add("noise_12_megapixels", {}, {noise_picture(4000, 3000)});
  add("one_segment_no_transform", {.segments = 1, .transform = false}, scenes);
  add("sixteen_segments", {.segments = 16}, scenes);
  add("dense_rounds", {.alpha = 0.1, .beta = 0.1}, textures);
  add("window_15", {.window = 15}, textures);

  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
}
