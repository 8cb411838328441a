#pragma once

#include <benchmark/benchmark.h>
#include <algorithm>
#include <format>
#include <memory>
#include <string>
#include <vector>

#include "core/random.hpp"
#include "core/simd.hpp"
#include "features/extractor.hpp"
#include "image/image.hpp"
#include "parallel/threads.hpp"

namespace chromatex {

inline Image noise_picture(int width, int height) {
  RandomStream random(1, "noise");
  Image image(width, height);
  std::generate(image.rgb.begin(), image.rgb.end(), [&] { return random.bits(); });
  return image;
}

/// Times an extractor on one thread under each instruction set. It takes the images in turn, so
/// that the branch predictor cannot learn one.
inline void register_extraction(const std::string& name,
                                const std::shared_ptr<Extractor>& extractor, size_t columns,
                                std::vector<Image> pictures) {
  const auto images = std::make_shared<std::vector<Image>>(std::move(pictures));
  for (const std::string& target : simd_targets()) {
    const auto run = [=](benchmark::State& state) {
      use_simd_target(target);
      set_thread_count(1);
      std::vector<float> values(columns);
      size_t next = 0;
      for ([[maybe_unused]] auto step : state) {
        extractor->extract((*images)[next++ % images->size()].view(), values);
      }
    };
    benchmark::RegisterBenchmark(std::format("{}/{}", name, target).c_str(), run)
        ->Unit(benchmark::kMillisecond);
  }
}

}  // namespace chromatex
