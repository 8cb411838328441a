#include "fuzz/dataset_rules.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace chromatex;
  return fuzz(data, size, [](std::string_view bytes) {
    require_sound(load_dataset(process_file("manifest.csv", bytes)));
  });
}
