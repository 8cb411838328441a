#pragma once

#include <mutex>
#include <span>

#include "core/files.hpp"
#include "core/fingerprint.hpp"
#include "core/matrix.hpp"
#include "store/hdf5.hpp"

namespace chromatex {

constexpr Format store_format{"chromatex features", 2};

/// A row's signature is a small picture of its source image, by which near copies are found.
constexpr size_t signature_bytes = 1024;
/// Raise this when signatures are computed differently. Stores then compute theirs again.
constexpr int signature_version = 1;

enum class RowState : uint8_t {
  missing,
  done,
  left_out,  // a tile whose mask leaves too little to describe
};

/// Hashes of a row's whole source image, which find copies under other names and formats.
struct PixelHash {
  uint64_t picture = 0;
  uint64_t region = 0;  // of what its mask leaves
};

/// Adjacent columns that are finished, checked and reused as one.
struct StorePart {
  Fingerprint key;
  uint64_t first = 0;
  uint64_t count = 0;
};

/// All that a rank must know to read and write a store's rows.
struct StoreHeader {
  std::string layout;  // The key of the StoreLayout. It is empty in a store of version 1.
  std::vector<std::string> names;
  std::vector<StorePart> parts;
  std::vector<Fingerprint> keys;  // of what each row is computed from
  bool has_signatures = false;
  struct Offsets {
    size_t values, states, checksums, pixel_hashes, signatures;
  } at{};

  static auto fields(auto& self) {
    return std::tie(self.layout, self.names, self.parts, self.keys, self.has_signatures, self.at);
  }
};

/// These throw DamagedFile or NewerFile.
H5File open_store_file(const fs::path& path);
StoreHeader read_store_header(const fs::path& path);

/// features.h5. Its datasets are contiguous and never move, so rows are read and written at their
/// offsets, without the HDF5 library and with no metadata that a kill could tear. Any thread of any
/// rank may read or write, as long as each row has one writer.
class FeatureStore {
 public:
  explicit FeatureStore(const fs::path& path, File::Mode mode = File::Mode::read)
      : FeatureStore(path, read_store_header(path), mode) {}
  FeatureStore(const fs::path& path, StoreHeader header, File::Mode mode = File::Mode::read);

  const StoreHeader& header() const { return header_; }
  size_t rows() const { return header_.keys.size(); }
  const std::vector<std::string>& names() const { return header_.names; }
  const std::vector<StorePart>& parts() const { return header_.parts; }
  const std::vector<Fingerprint>& keys() const { return header_.keys; }

  /// These four do not check what they read. A job has checked every row before it calls them.
  Matrix<float> read(std::span<const int> rows, std::span<const int> columns) const;
  std::vector<RowState> states() const;
  std::vector<PixelHash> pixel_hashes() const;
  /// A signature for each of `rows`. The matrix has no columns if the store has no signatures.
  Matrix<uint8_t> signatures(std::span<const int> rows) const;

  struct Row {
    std::vector<float> values;
    PixelHash pixel_hash;
    /// For each part, whether it was committed and still matches its checksum.
    std::vector<uint8_t> sound;
    /// Empty unless it, too, is sound.
    std::vector<uint8_t> signature = {};
    bool left_out = false;

    /// The state that the checksums bear out.
    RowState state() const;
  };
  Row read_row(size_t row) const;
  /// A checksum for each part, or 0 if it was never finished. From version 2, one more follows: of
  /// the signature, or a mark that the row is left out.
  std::vector<uint32_t> checksums(size_t row) const;

  /// Writes a row, which counts only after commit(). Parts that are not sound become NaN, so that
  /// nobody takes them for zeros.
  void write_row(size_t row, Row content);
  /// Makes the written rows durable, and only then their checksums and states.
  void commit();

 private:
  struct Uncommitted {
    size_t row;
    RowState state;
    std::vector<uint32_t> checksums;
  };

  size_t checksums_per_row() const { return parts().size() + !header_.layout.empty(); }
  std::vector<uint32_t> compute_checksums(size_t row, const Row& content) const;

  StoreHeader header_;
  File file_;
  std::mutex mutex_;
  std::vector<Uncommitted> uncommitted_;
};

}  // namespace chromatex
