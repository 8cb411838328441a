#include "api/lookup/match_store.hpp"

#include <algorithm>
#include <format>
#include <random>

#include "core/version.hpp"

namespace chromatex {
namespace {

// Fewer rows are computed again sooner than a file is made for them.
constexpr size_t fewest_kept_rows = 64;

}  // namespace

RowCoder::RowCoder(const RowPlan& row_plan, const Fingerprint& model, const RowMatch& largest)
    : row_plan_(&row_plan),
      depth_(largest.match.neighbours.size()),
      size_(sizeof(uint64_t) + pack(largest).size()),
      key_(Fingerprint::of(model, version, size_)),
      has_signatures_(!largest.signature.empty()) {}

uint64_t RowCoder::checksum(size_t row, std::string_view body) const {
  return Fingerprint::of(key_, row_plan_->key(row), body).low;
}

std::string RowCoder::encode(size_t row, const RowMatch& match) const {
  std::string body =
      pack(has_signatures_ ? match : RowMatch{match.state, match.match, match.pixel_hash});
  if (sizeof(uint64_t) + body.size() > size_) fail("a match is larger than its record");
  body.resize(size_ - sizeof(uint64_t));
  return pack(checksum(row, body)) + body;
}

bool RowCoder::is_sound(size_t row, std::string_view record) const {
  return unpack<uint64_t>(record) == checksum(row, record.substr(sizeof(uint64_t)));
}

RowMatch RowCoder::decode(std::string_view record) {
  return unpack<RowMatch>(record.substr(sizeof(uint64_t)));
}

MatchStore::MatchStore(const RowCoder& coder, fs::path folder, size_t memory)
    : coder_(coder),
      folder_(std::move(folder)),
      states_(coder.row_plan().rows(), RowState::missing) {
  size_t rows = states_.size();
  while (rows > 0 && has_own_file(coder_.row_plan().sample_of(rows - 1))) --rows;
  if (!folder_.empty() && rows >= fewest_kept_rows) {
    Fingerprint name = coder_.key();
    for (size_t row = 0; row < states_.size(); ++row) name.append(coder_.row_plan().key(row));
    common_path_ = folder_ / name.hex();
    make_folder(folder_);
    common_.emplace(common_path_,
                    fs::exists(common_path_) ? File::Mode::update : File::Mode::create);
    common_->reserve(states_.size() * coder_.size());
    return;
  }
  if (rows * coder_.size() <= memory) {
    memory_.resize(rows * coder_.size());
    return;
  }
  const fs::path path =
      fs::temp_directory_path() / std::format("chromatex-matches-{:x}", std::random_device()());
  common_.emplace(path, File::Mode::create);
  remove_file(path);  // It lives on without a name, until the process ends in any way.
  common_->reserve(states_.size() * coder_.size());
}

bool MatchStore::has_own_file(int sample) const {
  return !folder_.empty() && coder_.row_plan().rows_of(sample).size() >= fewest_kept_rows;
}

fs::path MatchStore::path_of(int sample) const {
  const RowPlan& row_plan = coder_.row_plan();
  const Range rows = row_plan.rows_of(sample);
  return folder_ / Fingerprint::of(coder_.key(), row_plan.key(rows.begin), rows.size(),
                                   row_plan.sample_at(rows.begin).path)
                       .hex();
}

Range MatchStore::rows_in_same_file(size_t row) const {
  const int sample = coder_.row_plan().sample_of(row);
  return has_own_file(sample) ? coder_.row_plan().rows_of(sample) : Range{0, states_.size()};
}

const File* MatchStore::file_of(size_t row) const {
  const int sample = coder_.row_plan().sample_of(row);
  if (!has_own_file(sample)) return common_ ? &*common_ : nullptr;
  if (const auto found = open_.find(sample); found != open_.end()) return &found->second;
  if (open_.size() >= 64) open_.erase(open_.begin());
  make_folder(folder_);
  const fs::path path = path_of(sample);
  const File::Mode mode = fs::exists(path) ? File::Mode::update : File::Mode::create;
  const File& file = open_.try_emplace(sample, path, mode).first->second;
  file.reserve(rows_in_same_file(row).size() * coder_.size());
  return &file;
}

std::string_view MatchStore::record(size_t row) const {
  const size_t size = coder_.size();
  if (row < buffered_.begin || row >= buffered_.end) {
    const File* file = file_of(row);
    if (file == nullptr) return std::string_view(memory_).substr(row * size, size);
    const RowPlan& row_plan = coder_.row_plan();
    const Range beside = rows_in_same_file(row);
    size_t end = row + 1;
    const auto is_alike = [&](size_t other) {
      return has_own_file(row_plan.sample_of(other)) == has_own_file(row_plan.sample_of(row));
    };
    while (end < beside.end && (end - row) * size < (size_t{1} << 18) && is_alike(end)) ++end;
    buffer_.resize((end - row) * size);
    file->read((row - beside.begin) * size, buffer_.data(), buffer_.size());
    buffered_ = {row, end};
  }
  return std::string_view(buffer_).substr((row - buffered_.begin) * size, size);
}

Indices MatchStore::resume() {
  const RowPlan& row_plan = coder_.row_plan();
  Indices missing;
  for (int sample : first_indices(row_plan.input().dataset.samples.size())) {
    const bool found = has_own_file(sample) ? fs::exists(path_of(sample)) : !common_path_.empty();
    const Range rows = row_plan.rows_of(sample);
    for (size_t row = rows.begin; row < rows.end; ++row) {
      if (found && coder_.is_sound(row, record(row))) states_[row] = get(row).state;
      if (states_[row] == RowState::missing) missing.push_back(int(row));
    }
  }
  return missing;
}

void MatchStore::put(std::span<const int> rows, std::string_view records) {
  const size_t size = coder_.size();
  buffered_ = {};
  for (size_t k = 0; k < rows.size(); ++k) {
    states_[rows[k]] = unpack<RowState>(records.substr(k * size + sizeof(uint64_t)));
  }
  // Each run of neighbouring rows in one file is a single write.
  for (size_t begin = 0, end = 1; begin < rows.size(); begin = end++) {
    const File* file = file_of(rows[begin]);
    const Range beside = rows_in_same_file(rows[begin]);
    const auto continues = [&](size_t k) {
      const Range other = rows_in_same_file(rows[k]);
      return rows[k] == rows[k - 1] + 1 && other.begin == beside.begin && other.end == beside.end;
    };
    while (end < rows.size() && continues(end)) ++end;
    const std::string_view run = records.substr(begin * size, (end - begin) * size);
    const size_t offset = (rows[begin] - beside.begin) * size;
    if (file != nullptr) {
      file->write(offset, run.data(), run.size());
    } else {
      run.copy(&memory_[offset], run.size());
    }
  }
}

RowMatch MatchStore::get(size_t row) const { return RowCoder::decode(record(row)); }

void MatchStore::discard() {
  open_.clear();
  if (!common_path_.empty()) remove_file(common_path_);
  for (int sample : first_indices(coder_.row_plan().input().dataset.samples.size())) {
    if (has_own_file(sample)) remove_file(path_of(sample));
  }
  std::error_code in_use;  // Another job may still have files in it.
  fs::remove(folder_, in_use);
}

}  // namespace chromatex
