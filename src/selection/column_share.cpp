#include "selection/column_share.hpp"

#include <algorithm>

#include "parallel/stop.hpp"

namespace chromatex {

ColumnShare::ColumnShare(const Communicator& ranks, const FeatureTable& table, Indices rows,
                         const Indices& candidates, size_t memory)
    : comm(ranks),
      table_(table),
      rows_(std::move(rows)),
      candidates_(candidates),
      columns_(candidates.begin() + range().begin, candidates.begin() + range().end),
      memory_(memory) {}

void ColumnShare::load(size_t reserved) {
  // Every rank must take the same steps, so these sizes are those of the widest share.
  const size_t row_bytes = sizeof(float) * (candidates_.size() / comm.size() + 1);
  const size_t room = (memory_ / 2 - std::min(reserved, memory_ / 2)) / row_bytes;
  constexpr size_t batch_bytes = size_t{16} << 20;
  const size_t batch = std::max<size_t>(1, std::min(batch_bytes / row_bytes, room / 8));
  const size_t wanted = std::min(room, rows_.size());
  if (held_count_ > wanted) {
    blocks_.clear();
    held_count_ = 0;
    held_.clear();
  }
  while (held_count_ < wanted) {
    const auto rows = std::span(rows_).subspan(held_count_, std::min(batch, wanted - held_count_));
    const Matrix<float>& block = blocks_.emplace_back(exchange(rows));
    held_.resize(std::max<size_t>(held_.size(), std::ranges::max(rows) + 1));
    for (size_t at = 0; at < rows.size(); ++at) held_[rows[at]] = block.row(at).data();
    held_count_ += rows.size();
  }
}

Matrix<float> ColumnShare::exchange(std::span<const int> rows) const {
  const Range own = comm.share(rows.size());
  Matrix<float> whole;
  comm.agree([&] {
    throw_if_stopped();
    whole = table_.read(rows.subspan(own.begin, own.size()), candidates_);
  });
  if (comm.size() == 1) return whole;
  std::vector<std::vector<float>> outgoing(comm.size());
  for (int rank = 0; rank < comm.size(); ++rank) {
    const Range theirs = comm.share(candidates_.size(), rank);
    outgoing[rank].reserve(whole.rows() * theirs.size());
    for (size_t row = 0; row < whole.rows(); ++row) {
      outgoing[rank].append_range(whole.row(row).subspan(theirs.begin, theirs.size()));
    }
  }
  Matrix<float> block(rows.size(), columns_.size());
  float* next = block.data();
  for (const auto& values : comm.all_to_all(outgoing)) next = std::ranges::copy(values, next).out;
  return block;
}

void ColumnShare::for_each_block(std::span<const int> rows, const Visit& visit) const {
  if (columns_.empty()) return;
  const size_t most_read = 1 + std::min(memory_ / 64, size_t{4} << 20) / columns_.size();
  constexpr size_t most_rows = 4096;
  for (size_t first = 0, end = 0; first < rows.size(); first = end) {
    std::vector<const float*> values;
    Indices missing;
    for (; end < rows.size() && values.size() < most_rows && missing.size() < most_read; ++end) {
      if (values.emplace_back(held_row(rows[end])) == nullptr) missing.push_back(rows[end]);
    }
    const Matrix<float> read = missing.empty() ? Matrix<float>() : table_.read(missing, columns_);
    for (size_t next = 0; const float*& row : values) {
      if (row == nullptr) row = read.row(next++).data();
    }
    visit(first, values);
  }
}

Matrix<float> ColumnShare::read(std::span<const int> rows, std::span<const int> columns) const {
  Indices positions;
  for (int column : columns) {
    const auto found = std::ranges::lower_bound(columns_, column);
    if (found == columns_.end() || *found != column) return table_.read(rows, columns);
    positions.push_back(static_cast<int>(found - columns_.begin()));
  }
  Matrix<float> values(rows.size(), columns.size());
  for (size_t at = 0; at < rows.size(); ++at) {
    if (const float* held = held_row(rows[at])) {
      for (size_t c = 0; c < columns.size(); ++c) values(at, c) = held[positions[c]];
    } else {
      std::ranges::copy(table_.read(rows.subspan(at, 1), columns).values(), &values(at, 0));
    }
  }
  return values;
}

}  // namespace chromatex
