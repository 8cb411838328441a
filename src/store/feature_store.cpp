#include "store/feature_store.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "parallel/threads.hpp"
#include "store/checksummed_file.hpp"

namespace chromatex {
namespace {

// This is even, and a signature's checksum is odd.
constexpr uint32_t left_out_mark = 0x4c454654;

/// Reads a row of the dataset at `offset`, whose rows have `width` elements.
template <class T>
std::vector<T> read_array(const File& file, size_t offset, size_t row, size_t width) {
  std::vector<T> values(width);
  file.read(offset + row * width * sizeof(T), values.data(), width * sizeof(T));
  return values;
}

template <class T>
void write_array(const File& file, size_t offset, size_t row, const std::vector<T>& values) {
  file.write(offset + row * values.size() * sizeof(T), values.data(), values.size() * sizeof(T));
}

/// A store of version 1 has no user block, so it starts with HDF5's own mark.
bool is_version_1(const fs::path& path) {
  const File file(path, File::Mode::read);
  return file.size() >= 4 && read_array<char>(file, 0, 0, 4) == std::vector{'\x89', 'H', 'D', 'F'};
}

}  // namespace

H5File open_store_file(const fs::path& path) {
  return is_version_1(path) ? H5File::open(path, {store_format.name, 1})
                            : open_checksummed(path, store_format);
}

StoreHeader read_store_header(const fs::path& path) {
  using Type = H5File::Type;
  const H5File file = open_store_file(path);
  StoreHeader header{is_version_1(path) ? "" : file.text("layout"), file.read_texts("names"),
                     file.read_words<StorePart>("progress/parts"),
                     file.read_words<Fingerprint>("progress/keys"), file.has("signature")};
  size_t next = 0;
  for (const StorePart& part : header.parts) {
    if (part.first != next || part.count > header.names.size() - next)
      file.damaged("its parts overlap");
    next += part.count;
  }
  const size_t rows = header.keys.size();
  header.at = {
      file.offset("features", Type::f32, {rows, header.names.size()}),
      file.offset("done", Type::u8, {rows}),
      file.offset("progress/checksums", Type::u32,
                  {rows, header.parts.size() + !header.layout.empty()}),
      file.offset("progress/likeness", Type::u64, {rows, 2}),
      header.has_signatures ? file.offset("signature", Type::u8, {rows, signature_bytes}) : 0};
  return header;
}

FeatureStore::FeatureStore(const fs::path& path, StoreHeader header, File::Mode mode)
    : header_(std::move(header)), file_(path, mode) {
  if (mode == File::Mode::read) return;
  // Without a lock on part of the file, Linux's NFS client widens writes to whole pages, over the
  // rows of other hosts. A shared lock keeps nobody out.
  struct flock first_byte{};
  first_byte.l_type = F_RDLCK;
  first_byte.l_len = 1;
  fcntl(file_.descriptor(), F_OFD_SETLK, &first_byte);
}

Matrix<float> FeatureStore::read(std::span<const int> rows, std::span<const int> columns) const {
  Matrix<float> table(rows.size(), columns.size());
  if (columns.empty()) return table;
  const auto [lowest, highest] = std::minmax_element(columns.begin(), columns.end());
  const size_t first = *lowest;
  const size_t width = *highest - first + 1;
  const bool direct = width == columns.size() && std::is_sorted(columns.begin(), columns.end());
  parallel_runs(rows.size(), 1 + (1 << 18) / width, [&](size_t begin, size_t end) {
    std::vector<float> stretch(direct ? 0 : width);
    for (size_t r = begin; r < end; ++r) {
      file_.read(header_.at.values + (rows[r] * names().size() + first) * sizeof(float),
                 direct ? table.row(r).data() : stretch.data(), width * sizeof(float));
      if (direct) continue;
      for (size_t c = 0; c < columns.size(); ++c) table(r, c) = stretch[columns[c] - first];
    }
  });
  return table;
}

std::vector<RowState> FeatureStore::states() const {
  return read_array<RowState>(file_, header_.at.states, 0, rows());
}

std::vector<PixelHash> FeatureStore::pixel_hashes() const {
  return read_array<PixelHash>(file_, header_.at.pixel_hashes, 0, rows());
}

Matrix<uint8_t> FeatureStore::signatures(std::span<const int> rows) const {
  Matrix<uint8_t> table(rows.size(), header_.has_signatures ? signature_bytes : 0);
  for (size_t r = 0; r < rows.size(); ++r) {
    file_.read(header_.at.signatures + rows[r] * signature_bytes, table.row(r).data(),
               table.columns());
  }
  return table;
}

std::vector<uint32_t> FeatureStore::checksums(size_t row) const {
  return read_array<uint32_t>(file_, header_.at.checksums, row, checksums_per_row());
}

// A checksum also covers the keys, so that values in the wrong place fail it. It is never 0.
std::vector<uint32_t> FeatureStore::compute_checksums(size_t row, const Row& content) const {
  const auto fold = [&](uint64_t hash) {
    hash ^= keys()[row].low ^ (content.pixel_hash.picture + content.pixel_hash.region);
    return std::max(1U, static_cast<uint32_t>(hash ^ hash >> 32));
  };
  std::vector<uint32_t> sums;
  for (const auto& [part, sound] : std::views::zip(parts(), content.sound)) {
    const Fingerprint hash =
        Fingerprint::of_bytes(&content.values[part.first], part.count * sizeof(float));
    sums.push_back(sound != 0 ? fold(hash.low ^ part.key.low) : 0);
  }
  const uint32_t signature = fold(Fingerprint::of(signature_version, content.signature).low);
  sums.push_back(content.left_out ? left_out_mark : content.signature.empty() ? 0 : signature | 1);
  return sums;
}

RowState FeatureStore::Row::state() const {
  if (left_out) return RowState::left_out;
  return std::ranges::contains(sound, 0) ? RowState::missing : RowState::done;
}

FeatureStore::Row FeatureStore::read_row(size_t row) const {
  const StoreHeader::Offsets& at = header_.at;
  std::vector<uint32_t> stored = checksums(row);
  stored.resize(parts().size() + 1);
  if (std::ranges::max(stored) == 0) {
    return {std::vector<float>(names().size()), {}, std::vector<uint8_t>(parts().size())};
  }
  Row content{
      read_array<float>(file_, at.values, row, names().size()),
      read_array<PixelHash>(file_, at.pixel_hashes, row, 1)[0],
      std::vector<uint8_t>(parts().size(), 1),
      read_array<uint8_t>(file_, at.signatures, row, header_.has_signatures ? signature_bytes : 0)};
  const std::vector<uint32_t> computed = compute_checksums(row, content);
  for (size_t part = 0; part < parts().size(); ++part)
    content.sound[part] = stored[part] == computed[part];
  if (stored.back() != computed.back()) content.signature.clear();
  content.left_out = stored.back() == left_out_mark;
  return content;
}

void FeatureStore::write_row(size_t row, Row content) {
  for (const auto& [part, sound] : std::views::zip(parts(), content.sound)) {
    if (sound == 0) std::fill_n(&content.values[part.first], part.count, std::nanf(""));
  }
  if (!header_.has_signatures) content.signature.clear();
  write_array(file_, header_.at.values, row, content.values);
  write_array(file_, header_.at.pixel_hashes, row, std::vector{content.pixel_hash});
  write_array(file_, header_.at.signatures, row, content.signature);
  Uncommitted written{row, content.state(), compute_checksums(row, content)};
  const std::lock_guard lock(mutex_);
  uncommitted_.push_back(std::move(written));
}

void FeatureStore::commit() {
  std::vector<Uncommitted> written;
  {
    const std::lock_guard lock(mutex_);
    written.swap(uncommitted_);
  }
  if (written.empty()) return;
  file_.sync();
  std::ranges::stable_sort(written, {}, &Uncommitted::row);
  const auto adjacent = [](const Uncommitted& a, const Uncommitted& b) {
    return a.row + 1 == b.row;
  };
  for (const auto& run : written | std::views::chunk_by(adjacent)) {
    std::vector<uint32_t> sums;
    std::vector<RowState> states;
    for (const Uncommitted& row : run) {
      sums.append_range(row.checksums);
      states.push_back(row.state);
    }
    const size_t first = run.front().row;
    file_.write(header_.at.checksums + first * checksums_per_row() * 4, sums.data(),
                sums.size() * 4);
    file_.write(header_.at.states + first, states.data(), states.size());
  }
  file_.sync();
}

}  // namespace chromatex
