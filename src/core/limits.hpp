#pragma once

#include <cstddef>

/// Stated limits. Past one, the program refuses before it takes time or memory.
namespace chromatex::limits {

constexpr size_t pixels = size_t{1} << 28;       // of an image held whole: 16,384 x 16,384
constexpr int side = 250'000;                    // of a slide or scene
constexpr size_t image_bytes = size_t{4} << 30;  // of a file that is decoded whole
constexpr size_t columns = 200'000;
constexpr size_t rows = 20'000'000;  // images, tiles or table rows
constexpr size_t manifest_bytes = size_t{2} << 30;
constexpr size_t job_file_bytes = size_t{1} << 20;
constexpr size_t sweep_cells = 10'000;

}  // namespace chromatex::limits
