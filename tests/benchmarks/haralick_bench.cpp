// Haralick extraction on one thread, beside plain loops that only count the same matrices.
// Usage: haralick_bench [benchmark options] [FOLDER of real images]
#include <benchmark/benchmark.h>
#include <algorithm>
#include <cmath>
#include <format>
#include <functional>

#include "core/files.hpp"
#include "core/random.hpp"
#include "core/simd.hpp"
#include "image/colour/colour_levels.hpp"
#include "image/decode.hpp"
#include "parallel/threads.hpp"
#include "support/named_features.hpp"

namespace chromatex {
namespace {

using Images = std::vector<Image>;

/// Coloured waves of the given length in pixels, under noise of the given amplitude.
Images generated(int count, int width, int height, double wavelength, double noise) {
  Images images;
  for (int index = 0; index < count; ++index) {
    RandomStream random(1, "benchmark image", index);
    const std::array base{random.uniform(70, 180), random.uniform(70, 180),
                          random.uniform(70, 180)};
    Image& image = images.emplace_back(width, height);
    for (int y = 0; y < height; ++y) {
      for (int x = 0; x < width; ++x) {
        const double wave = std::sin(6.28 * x / wavelength + 2 * std::sin(4.1 * y / wavelength));
        for (int channel = 0; channel < 3; ++channel) {
          const double value =
              base[channel] + (30 + 8 * channel) * wave + noise * random.uniform(-1, 1);
          image.pixel(x, y)[channel] = static_cast<uint8_t>(static_cast<int>(value));
        }
      }
    }
  }
  return images;
}

/// Up to 48 images, sums over the folder.
Images read_folder(const fs::path& folder) {
  std::vector<fs::path> paths(fs::directory_iterator(folder), {});
  std::sort(paths.begin(), paths.end());
  Images images;
  const size_t count = std::min<size_t>(paths.size(), 48);
  for (size_t index = 0; index < count; ++index) {
    images.push_back(decode(read_file(paths[index * paths.size() / count])));
  }
  return images;
}

/// Leaves inside the ellipse that touches the pair.
Images masked(Images images) {
  for (Image& image : images) {
    for (int y = 0; y < image.height; ++y) {
      for (int x = 0; x < image.width; ++x) {
        const double radius = std::hypot(2.0 * x / image.width - 1, 2.0 * y / image.height - 1);
        image.mask.push_back(radius < 1 ? 255 : 0);
      }
    }
  }
  return images;
}

std::vector<std::string> all_names(const std::vector<int>& levels,
                                   const std::vector<int>& distances) {
  std::vector<std::string> names;
  for (int level_count : levels) {
    for (int distance : distances) {
      for (const std::string& space : colour_space_names()) {
        for (std::string& name : haralick_names(space, level_count, distance)) {
          names.push_back(std::move(name));
        }
      }
    }
  }
  return names;
}

/// An iteration takes every image, so the figure to compare is `per_image`.
void report(benchmark::State& state, const Images& images) {
  using benchmark::Counter;
  state.counters["per_image"] = Counter(static_cast<double>(images.size()),
                                        Counter::kIsIterationInvariantRate | Counter::kInvert);
}

void extract(benchmark::State& state, const Images& images, const std::vector<std::string>& names) {
  const auto extractor = extractor_for("haralick", names);
  for ([[maybe_unused]] auto iteration : state) {
    for (const Image& image : images) benchmark::DoNotOptimize(extractor.extract(image.view()));
  }
  report(state, images);
}

void count_plainly(const uint8_t* a, const uint8_t* b, int width, int height, int levels,
                   uint32_t* counts) {
  for (int dy = -1; dy <= 1; ++dy) {
    for (int dx = -1; dx <= 1; ++dx) {
      if (dx == 0 && dy == 0) continue;
      for (int y = std::max(0, -dy); y < height - std::max(0, dy); ++y) {
        const uint8_t* here = a + size_t(y) * width;
        const uint8_t* there = b + size_t(y + dy) * width;
        for (int x = std::max(0, -dx); x < width - std::max(0, dx); ++x) {
          ++counts[here[x] * levels + there[x + dx]];
        }
      }
    }
  }
}

/// The baseline: 168 matrices at distance 1. Colour conversion is not timed, and no feature is
/// made.
void plain_counting(benchmark::State& state, const Images& images, int levels) {
  std::vector<uint32_t> counts;
  std::vector<uint8_t> planes;
  for ([[maybe_unused]] auto iteration : state) {
    for (const Image& image : images) {
      for (const std::string& space : colour_space_names()) {
        state.PauseTiming();
        const size_t size = (image.rgb.size() / 3 / Quantiser::batch + 1) * Quantiser::batch;
        std::vector<uint8_t> rgb = image.rgb;
        rgb.resize(3 * size);
        planes.resize(3 * size);
        Quantiser(components_of(space), levels, Illuminant::d65)
            .quantise(rgb.data(), size, planes.data(), size);
        state.ResumeTiming();
        for (auto [a, b] : {std::pair{0, 0}, {1, 1}, {2, 2}, {0, 1}, {0, 2}, {1, 2}}) {
          counts.assign(size_t(levels) * levels, 0);
          count_plainly(&planes[a * size], &planes[b * size], image.width, image.height, levels,
                        counts.data());
          benchmark::DoNotOptimize(counts.data());
        }
      }
    }
  }
  report(state, images);
}

void add(const std::string& name, const std::function<void(benchmark::State&)>& run) {
  benchmark::RegisterBenchmark(name.c_str(), run)->Unit(benchmark::kMillisecond);
}

void add_cases(const std::string& kind, const std::function<Images()>& make) {
  // Images are made on first use, so that a filter saves the time.
  const auto images = [make, made = std::make_shared<Images>()]() -> const Images& {
    return made->empty() ? *made = make() : *made;
  };
  for (int levels : {8, 16, 32, 64, 128, 256}) {
    add(std::format("{}/n{}/plain", kind, levels),
        [=](auto& state) { plain_counting(state, images(), levels); });
  }
  for (const std::string& target : simd_targets()) {
    const auto add_list = [&](const std::string& list, const std::vector<int>& levels,
                              const std::vector<int>& distances, bool mask = false) {
      add(std::format("{}/{}/{}", kind, list, target), [=](auto& state) {
        use_simd_target(target);
        extract(state, mask ? masked(images()) : images(), all_names(levels, distances));
      });
    };
    for (int levels : {8, 16, 32, 64, 128, 256})
      add_list(std::format("n{}", levels), {levels}, {1});
    add_list("masked", {16}, {1}, true);
    add_list("d1+d3", {16}, {1, 3});
    add_list("d20", {16}, {20});
    add_list("sweep", {8, 16, 32, 64}, {1});
  }
}

}  // namespace
}  // namespace chromatex

// NOLINTNEXTLINE(bugprone-exception-escape): an error may end a benchmark.
int main(int argc, char** argv) {
  using namespace chromatex;
  benchmark::Initialize(&argc, argv);
  set_thread_count(1);
  if (argc > 1) add_cases("folder", [=] { return read_folder(argv[1]); });
  add_cases("texture", [] { return generated(16, 128, 128, 23, 25); });
  add_cases("small", [] { return generated(64, 64, 64, 23, 25); });
  add_cases("smooth", [] { return generated(16, 128, 128, 300, 0); });
  add_cases("noise", [] { return generated(4, 128, 128, 23, 1e6); });
  add_cases("12-megapixel", [] { return generated(1, 4000, 3000, 400, 12); });
  add("plan", [names = all_names({16}, {1, 3})](auto& state) {
    for ([[maybe_unused]] auto iteration : state) extractor_for("haralick", names);
  });
  benchmark::RunSpecifiedBenchmarks();
}
