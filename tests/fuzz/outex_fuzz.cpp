#include "core/text.hpp"
#include "fuzz/dataset_rules.hpp"

// The input is the three lists, with a bar between them.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace chromatex;
  return fuzz(data, size, [](std::string_view bytes) {
    std::vector<std::string> lists = split_text(bytes, '|');
    lists.resize(3);
    make_folder(process_folder() / "images");
    process_file("000/train.txt", lists[0]);
    process_file("000/test.txt", lists[1]);
    const fs::path classes = process_file("000/classes.txt", lists[2]);
    if (lists[2].empty()) fs::remove(classes);
    require_sound(load_dataset(process_folder()));
  });
}
