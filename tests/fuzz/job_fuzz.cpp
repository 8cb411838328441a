#include "app/settings.hpp"
#include "fuzz/harness.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace chromatex;
  return fuzz(data, size, [](std::string_view bytes) {
    const Options options = interpret(read_job_file(process_file("job.ini", bytes)));
    Settings again;
    for (const auto& [name, text] : options.texts) again[name] = {{text}, ""};
    if (!options.table) require(interpret(again).texts == options.texts);
  });
}
