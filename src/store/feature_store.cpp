#include "store/feature_store.hpp"

#include <algorithm>
#include <limits>

#include "parallel/threads.hpp"

namespace chromatex {

FeatureStore::FeatureStore(const fs::path& path, File::Mode mode) : file_(path, mode) {
  using Type = H5File::Type;
  const H5File file = H5File::open(path, store_format);
  layout_ = file.text("layout");
  names_ = file.read_texts("names");
  parts_ = file.read_words<StorePart>("progress/parts");
  keys_ = file.read_words<Fingerprint>("progress/keys");
  size_t next = 0;
  for (const StorePart& part : parts_) {
    if (part.first != next || part.count > names_.size() - next) file.damaged("its parts overlap");
    next += part.count;
  }
  values_at_ = file.offset("features", Type::f32, {rows(), names_.size()});
  states_at_ = file.offset("done", Type::u8, {rows()});
  checksums_at_ = file.offset("progress/checksums", Type::u32, {rows(), parts_.size()});
  pixel_hashes_at_ = file.offset("progress/likeness", Type::u64, {rows(), 2});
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
      file_.read(values_at_ + (rows[r] * names_.size() + first) * sizeof(float),
                 direct ? table.row(r).data() : stretch.data(), width * sizeof(float));
      if (direct) continue;
      for (size_t c = 0; c < columns.size(); ++c) table(r, c) = stretch[columns[c] - first];
    }
  });
  return table;
}

std::vector<RowState> FeatureStore::states() const {
  std::vector<RowState> states(rows());
  file_.read(states_at_, states.data(), rows());
  return states;
}

std::vector<PixelHash> FeatureStore::pixel_hashes() const {
  std::vector<PixelHash> pixel_hashes(rows());
  file_.read(pixel_hashes_at_, pixel_hashes.data(), rows() * sizeof(PixelHash));
  return pixel_hashes;
}

// Never 0, which marks a part that is not there.
uint32_t FeatureStore::checksum(size_t row, size_t part, const Row& content) const {
  const auto& [key, first, count] = parts_[part];
  const uint64_t sum = Fingerprint::of_bytes(&content.values[first], count * sizeof(float)).low ^
                       key.low ^ keys_[row].low ^
                       (content.pixel_hash.picture + content.pixel_hash.region);
  return std::max(1U, static_cast<uint32_t>(sum ^ sum >> 32));
}

FeatureStore::Row FeatureStore::read_row(size_t row) const {
  Row content{std::vector<float>(names_.size()), {}, std::vector<uint8_t>(parts_.size())};
  std::vector<uint32_t> sums(parts_.size());
  file_.read(checksums_at_ + row * sums.size() * 4, sums.data(), sums.size() * 4);
  if (std::count(sums.begin(), sums.end(), 0U) == std::ssize(sums)) return content;
  file_.read(values_at_ + row * names_.size() * 4, content.values.data(), names_.size() * 4);
  file_.read(pixel_hashes_at_ + row * sizeof(PixelHash), &content.pixel_hash, sizeof(PixelHash));
  for (size_t part = 0; part < sums.size(); ++part) {
    content.sound[part] = sums[part] != 0 && sums[part] == checksum(row, part, content);
  }
  return content;
}

void FeatureStore::stage(size_t row, const Row& content, RowState state) {
  file_.write(values_at_ + row * names_.size() * 4, content.values.data(), names_.size() * 4);
  file_.write(pixel_hashes_at_ + row * sizeof(PixelHash), &content.pixel_hash, sizeof(PixelHash));
  Staged& staged = staged_.emplace_back(Staged{row, state, std::vector<uint32_t>(parts_.size())});
  for (size_t part = 0; part < parts_.size(); ++part) {
    if (content.sound[part] != 0) staged.checksums[part] = checksum(row, part, content);
  }
}

void FeatureStore::write_row(size_t row, const Row& content) {
  const bool whole = std::count(content.sound.begin(), content.sound.end(), 0) == 0;
  stage(row, content, whole ? RowState::done : RowState::missing);
}

void FeatureStore::blank_row(size_t row, RowState state) {
  Row content = read_row(row);
  for (size_t part = 0; part < parts_.size(); ++part) {
    if (content.sound[part] != 0) continue;
    std::fill_n(&content.values[parts_[part].first], parts_[part].count,
                std::numeric_limits<float>::quiet_NaN());
  }
  stage(row, content, state);
}

void FeatureStore::commit() {
  if (staged_.empty()) return;
  file_.sync();
  std::stable_sort(staged_.begin(), staged_.end(),
                   [](const Staged& a, const Staged& b) { return a.row < b.row; });
  for (auto run = staged_.begin(); run != staged_.end();) {
    const size_t first = run->row;
    std::vector<uint32_t> sums;
    std::vector<RowState> states;
    for (; run != staged_.end() && run->row == first + states.size(); ++run) {
      sums.insert(sums.end(), run->checksums.begin(), run->checksums.end());
      states.push_back(run->state);
    }
    file_.write(checksums_at_ + first * parts_.size() * 4, sums.data(), sums.size() * 4);
    file_.write(states_at_ + first, states.data(), states.size());
  }
  file_.sync();
  staged_.clear();
}

}  // namespace chromatex
