// Reading manifests, tables and images. With a folder as its argument, it also decodes the images
// below that folder.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <format>
#include <random>

#include "dataset/table.hpp"
#include "image/decode.hpp"
#include "image/encode.hpp"
#include "support/process_folder.hpp"

namespace chromatex {
namespace {

void read_million_row_manifest(benchmark::State& state) {
  std::string text = "path,label,split\n";
  for (int row = 0; row < 1'000'000; ++row) {
    text += std::format("images/{0}/{1:08}.png,class {0},{2}\n", row % 1000, row,
                        row % 3 ? "train" : "test");
  }
  const fs::path file = process_file("manifest.csv", text);
  for ([[maybe_unused]] auto step : state) benchmark::DoNotOptimize(load_dataset(file));
}
BENCHMARK(read_million_row_manifest)->Unit(benchmark::kMillisecond);

void read_wide_table(benchmark::State& state, bool with_values) {
  constexpr int rows = 500, columns = 20'000;
  std::mt19937 random(1);
  std::normal_distribution<float> normal;
  std::string text = "label", row = "\nx";
  for (int column = 0; column < columns; ++column) {
    text += std::format(",f{}", column);
    row += std::format(",{}", normal(random));
  }
  for (int i = 0; i < rows; ++i) text += row;
  const fs::path file = process_file("table.csv", text);
  const TableLayout layout = outline_table(file).layout;
  for ([[maybe_unused]] auto step : state) {
    if (with_values) {
      read_table(file, layout,
                 [](size_t, std::span<const float> all) { benchmark::DoNotOptimize(all); });
    } else {
      benchmark::DoNotOptimize(outline_table(file));
    }
  }
  state.SetBytesProcessed(state.iterations() * text.size());
}
BENCHMARK_CAPTURE(read_wide_table, outline, false)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(read_wide_table, values, true)->Unit(benchmark::kMillisecond);

void decode_in_turn(benchmark::State& state, const std::vector<std::string>& files) {
  size_t next = 0;
  for ([[maybe_unused]] auto step : state) {
    benchmark::DoNotOptimize(decode(files[next++ % files.size()]));
  }
}

Image grainy_tile() {
  Image tile(128, 128);
  std::mt19937 random(1);
  std::ranges::generate(tile.rgb, [&] { return 100 + random() % 32; });
  return tile;
}
BENCHMARK_CAPTURE(decode_in_turn, png, {encode_png(grainy_tile().view())});
BENCHMARK_CAPTURE(decode_in_turn, jpeg, {encode_jpeg(grainy_tile().view(), 90)});

}  // namespace
}  // namespace chromatex

int main(int argc, char** argv) {
  using namespace chromatex;
  benchmark::Initialize(&argc, argv);
  const std::vector<std::string> folders(argv + 1, argv + argc);
  for (const std::string& folder : folders) {
    std::vector<std::string> files;
    for (const Sample& image : list_images({&folder, 1}).samples)
      files.push_back(read_file(image.path));
    benchmark::RegisterBenchmark(("decode " + folder).c_str(), decode_in_turn, files);
  }
  benchmark::RunSpecifiedBenchmarks();
}
