#pragma once

#include <map>

#include "core/fingerprint.hpp"
#include "dataset/dataset.hpp"
#include "image/prepared_image.hpp"
#include "parallel/context.hpp"

namespace chromatex {

struct FileFacts {
  Fingerprint content;  // of the image and its mask
  ImageHeader header;
  bool missing = false;  // the image or its mask cannot be opened
};

/// What is known of the samples before their images are decoded.
struct Scan {
  std::vector<FileFacts> facts;
  std::map<int, MaskFacts> masks;       // by sample
  std::map<int, std::string> bad;       // causes by sample
  const PixelArrays* arrays = nullptr;  // those that stand in for files, on one rank
  static auto fields(auto& self) { return std::tie(self.facts, self.masks, self.bad); }
};

/// The folder that keeps what was learned of the files, so that a later run need not read them.
struct ScanCache {
  fs::path folder;  // empty for none
  bool writable = false;
};

/// Hashes the files, reads their headers and inspects their masks, on all ranks. A file whose size,
/// times and inode are in the cache is not read. Fails if the hosts do not see the same files.
Scan scan_files(const Context& context, const Dataset& dataset, const ScanCache& cache,
                const PixelArrays* arrays = nullptr);

/// Opens a sample that the scan found sound. Fails, naming the host, if it is now gone or changed.
PreparedImage open_sample(const Dataset& dataset, const Scan& scan, size_t sample,
                          const Preparation& preparation);

inline bool is_deep_scene(const ImageHeader& header) {
  return header.sixteen_bit && header.kind == ImageKind::scene;
}

/// Returns 16 if some 16-bit image uses its range, or 0 if no image needs a depth. Refuses if all
/// are so dark that they may hold fewer bits; but for scenes in `training` it then returns 0, and
/// choose_bands() measures their range.
int detect_bit_depth(const Context& context, const Dataset& dataset, const Scan& scan,
                     bool training = false);

void refuse_if_dark(DepthEvidence evidence);

/// The memory that reading an image takes: its file and its pixels twice, or a few windows.
inline size_t bytes_to_read(const ImageHeader& header) {
  const size_t pixels = header.windowed ? size_t{1} << 22 : header.size().pixels();
  return header.cache_bytes + pixels * (header.measured ? 6 + 5 * header.bands : 9);
}

/// Runs `step`. Returns the cause if it refuses its input, and otherwise an empty text.
std::string refusal_of(const std::function<void()>& step);

}  // namespace chromatex
