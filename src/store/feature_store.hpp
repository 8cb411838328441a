#pragma once

#include "core/files.hpp"
#include "core/fingerprint.hpp"
#include "core/matrix.hpp"
#include "store/hdf5.hpp"

namespace chromatex {

constexpr Format store_format{"chromatex features", 1};

enum class RowState : uint8_t {
  missing,
  done,
  left_out,  // a tile whose mask leaves too little to describe
};

/// Hashes of a row's whole source image, which find copies under other names and formats.
struct PixelHash {
  uint64_t picture = 0;
  uint64_t region = 0;  // what its mask leaves
};

/// Adjacent columns that are finished, checked and reused as one.
struct StorePart {
  Fingerprint key;
  uint64_t first = 0;
  uint64_t count = 0;
};

/// features.h5. Its datasets are contiguous and never move, so after opening, values are read and
/// written at their offsets without the HDF5 library: from any thread, and with no metadata that a
/// kill could tear. Any process may read; one writes.
class FeatureStore {
 public:
  /// Throws DamagedFile or NewerFile.
  explicit FeatureStore(const fs::path& path, File::Mode mode = File::Mode::read);

  size_t rows() const { return keys_.size(); }
  const std::vector<std::string>& names() const { return names_; }
  const std::vector<StorePart>& parts() const { return parts_; }
  /// What each row was computed from.
  const std::vector<Fingerprint>& keys() const { return keys_; }
  /// The fingerprint of the StoreLayout.
  const std::string& layout() const { return layout_; }

  Matrix<float> read(std::span<const int> rows, std::span<const int> columns) const;
  std::vector<RowState> states() const;
  std::vector<PixelHash> pixel_hashes() const;

  struct Row {
    std::vector<float> values;
    PixelHash pixel_hash;
    /// For each part, whether it was committed and still matches its checksum.
    std::vector<uint8_t> sound;
  };
  Row read_row(size_t row) const;

  /// Writes a row whose `sound` parts are finished. It counts only after commit().
  void write_row(size_t row, const Row& content);
  /// Fills what a row lacks with NaN, so that nobody takes it for zeros.
  void blank_row(size_t row, RowState state);
  /// Makes the rows durable, and only then their checksums and states.
  void commit();

 private:
  uint32_t checksum(size_t row, size_t part, const Row& content) const;
  void stage(size_t row, const Row& content, RowState state);

  File file_;
  std::string layout_;
  std::vector<std::string> names_;
  std::vector<StorePart> parts_;
  std::vector<Fingerprint> keys_;
  size_t values_at_ = 0;
  size_t states_at_ = 0;
  size_t checksums_at_ = 0;
  size_t pixel_hashes_at_ = 0;

  struct Staged {
    size_t row;
    RowState state;
    std::vector<uint32_t> checksums;
  };
  std::vector<Staged> staged_;
};

}  // namespace chromatex
