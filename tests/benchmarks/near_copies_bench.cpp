#include "benchmarks/extraction.hpp"
#include "evaluation/splits/near_copies.hpp"
#include "image/resize.hpp"
#include "image/synthetic/synthetic.hpp"

namespace chromatex {
namespace {

/// Every tenth picture is a smaller copy of the one before it.
Image texture_or_copy(int number) {
  const int original = number % 10 == 9 ? number - 1 : number;
  Image image = synthetic_texture(original % 20, original / 20, 48, 1);
  return original == number ? image : resize(image.view(), 40, 40);
}

/// The worst case: all pictures match in the index, and none is a copy.
Image noisy_stripes(int number) {
  RandomStream random(1, "stripes", number);
  Image image(32, 32);
  for (size_t k = 0; k < image.rgb.size(); ++k) {
    image.rgb[k] = (k / 3 % 32 + k / 96) / 3 % 2 * 150 + random.below(8);
  }
  return image;
}

void search(benchmark::State& state, Image (*picture)(int)) {
  std::vector<Signature> signatures(state.range(0));
  parallel_for(signatures.size(),
               [&](size_t k) { signatures[k] = signature_of(picture(int(k)).view()); });
  set_thread_count(1);
  for ([[maybe_unused]] auto step : state) {
    const Indices sets =
        find_near_copies(signatures.size(), [&](size_t k) { return signatures[k]; });
    state.counters["copies"] = sets.size() - distinct(sets).size();
  }
}

void signature(benchmark::State& state) {
  const Image image = noise_picture(state.range(0), state.range(0));
  for ([[maybe_unused]] auto step : state) benchmark::DoNotOptimize(signature_of(image.view()));
}

BENCHMARK_CAPTURE(search, textures, texture_or_copy)
    ->Arg(10'000)
    ->Arg(100'000)
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(search, stripes, noisy_stripes)
    ->Arg(10'000)
    ->Arg(100'000)
    ->Unit(benchmark::kMillisecond);
BENCHMARK(signature)->Arg(64)->Arg(128)->Arg(2048)->Unit(benchmark::kMicrosecond);

}  // namespace
}  // namespace chromatex

BENCHMARK_MAIN();
