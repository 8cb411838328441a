#include "fuzz/sealed_edits.hpp"
#include "store/checkpoint.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace chromatex;
  return fuzz(data, size, [&](std::string_view) {
    FuzzedDataProvider choices(data, size);
    const std::string key = Fingerprint::of(1).hex();
    SealedContent content{
        {{"sizes", {2, 1}}, {"values", {1, 2, 3}}}, {{"names", {key + "/a", key + "/b"}}}, {}};
    const fs::path file = std::move(content).edited(choices, {"chromatex checkpoint", 1});
    Checkpoint checkpoint(file, 0);
    require(checkpoint.warning().empty() == fs::exists(file));
    require(checkpoint.warning().empty() || !checkpoint.find(Fingerprint::of(1)));
    checkpoint.prune();
  });
}
