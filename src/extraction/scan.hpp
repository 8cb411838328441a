#pragma once

#include <map>
#include <optional>

#include "core/fingerprint.hpp"
#include "dataset/dataset.hpp"
#include "image/decode.hpp"
#include "parallel/communicator.hpp"
#include "parallel/progress.hpp"

namespace chromatex {

/// The bytes of a sample's image and of its mask.
struct SampleFiles {
  std::string image;
  std::optional<std::string> mask;

  SampleFiles(const Dataset& dataset, size_t sample);
  Fingerprint content() const { return Fingerprint::of(image, mask ? *mask : std::string()); }
};

struct FileFacts {
  Fingerprint content;
  ImageHeader header;
  bool missing = false;
};

/// What can be known of the images without decoding them.
struct Scan {
  std::vector<FileFacts> facts;
  std::map<int, std::string> bad;  // causes by sample
  static auto fields(auto& self) { return std::tie(self.facts, self.bad); }
};

struct ScanCache {
  fs::path path;  // empty for none
  bool writable = false;
};

/// The ranks share the files. One whose size, times and inode are in the cache is not read.
Scan scan_files(const Communicator& comm, const Dataset& dataset, const ScanCache& cache,
                Progress& progress);

/// 16 if some 16-bit image uses its range, or 0 if none needs to. Refuses where all are so dark
/// that they may hold fewer bits.
int settle_bit_depth(const Communicator& comm, const Dataset& dataset, const Scan& scan);

void refuse_if_dark(DepthEvidence evidence);

/// How many images of this size a rank may hold at once.
int images_in_memory(const ImageHeader& largest);

}  // namespace chromatex
