#pragma once

#include <benchmark/benchmark.h>
#include <algorithm>
#include <format>
#include <memory>
#include <string>
#include <vector>

#include "core/random.hpp"
#include "core/simd.hpp"
#include "image/image.hpp"
#include "parallel/threads.hpp"
#include "support/named_features.hpp"

namespace chromatex {

inline Image noise_picture(int width, int height) {
  RandomStream random(1, "noise");
  Image image(width, height);
  std::generate(image.rgb.begin(), image.rgb.end(), [&] { return random.bits(); });
  return image;
}

/// Times an extractor on one thread under each instruction set. It takes the images in turn, so
/// that the branch predictor cannot learn one.
inline void register_extraction(const std::string& name, ColumnExtractor columns,
                                std::vector<Image> pictures) {
  const auto extractor = std::make_shared<ColumnExtractor>(std::move(columns));
  const auto images = std::make_shared<std::vector<Image>>(std::move(pictures));
  for (const std::string& target : simd_targets()) {
    const auto run = [=](benchmark::State& state) {
      use_simd_target(target);
      set_thread_count(1);
      size_t next = 0;
      for ([[maybe_unused]] auto step : state) {
        benchmark::DoNotOptimize(extractor->extract((*images)[next++ % images->size()].view()));
      }
    };
    benchmark::RegisterBenchmark(std::format("{}/{}", name, target).c_str(), run)
        ->Unit(benchmark::kMillisecond);
  }
}

}  // namespace chromatex
