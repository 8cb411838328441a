#include <cmath>

#include "dataset/table.hpp"
#include "fuzz/dataset_rules.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace chromatex;
  return fuzz(data, size, [](std::string_view bytes) {
    const fs::path file = process_file("table.csv", bytes);
    const TableOutline outline = outline_table(file);
    require_sound(outline.dataset);
    if (!outline.dataset.problems.empty()) return;
    size_t rows = 0;
    read_table(file, outline.layout, [&](size_t row, std::span<const float> values) {
      require(row == rows++ && values.size() == outline.layout.names.size());
      for (const float value : values) require(std::isfinite(value));
    });
    require(rows == outline.dataset.samples.size());
  });
}
