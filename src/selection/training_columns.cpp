#include "selection/training_columns.hpp"

#include <algorithm>

#include "parallel/threads.hpp"
#include "selection/criteria/scatter_kernels.hpp"

namespace chromatex {

TrainingColumns::TrainingColumns(const ColumnShare& share, const SelectionProblem& problem,
                                 std::vector<FeatureUnit> units, Hold hold)
    : share_(share),
      order_(first_indices(problem.rows.size())),
      units_(std::move(units)),
      hold_(hold),
      places_(problem.table.columns().size()) {
  std::ranges::stable_sort(order_, {}, [&](int row) { return problem.labels[row]; });
  table_rows_ = pick(problem.rows, order_);
  groups_ = pick(problem.groups, order_);
  const Indices labels = pick(problem.labels, order_);
  for (size_t row = 0; row < rows(); ++row) {
    if (row == 0 || labels[row] != labels[row - 1]) classes_.push_back({row, row});
    ++classes_.back().end;
    class_of_.push_back(static_cast<int>(classes_.size()) - 1);
  }
  share.comm.agree([&] {
    const Indices columns =
        needs_of(std::views::iota(held().begin, held().end) | std::ranges::to<Indices>());
    held_values_ = aligned_array<float>(columns.size() * padded_rows());
    for (size_t at = 0; at < columns.size(); ++at) {
      places_[columns[at]] = held_values_.get() + at * padded_rows();
    }
    read(columns, held_values_.get());
  });
}

Range TrainingColumns::held() const {
  return hold_ == Hold::share ? share_.range() : Range{0, hold_ == Hold::all ? units_.size() : 0};
}

Indices TrainingColumns::needs_of(const Indices& features) const {
  Indices columns;
  for (int feature : features) columns.append_range(units_[feature].needs);
  return distinct(columns);
}

void TrainingColumns::read(const Indices& columns, float* values) const {
  for (size_t at = 0; at < columns.size(); ++at) {
    std::fill_n(values + at * padded_rows() + rows(), padded_rows() - rows(), 0.0F);
  }
  // A piece stays in the cache while it is transposed, and is wide enough for efficient reads.
  constexpr size_t piece_rows = 64;
  constexpr size_t piece_columns = 2560;
  for (size_t first = 0; first < columns.size(); first += piece_columns) {
    const auto part =
        std::span(columns).subspan(first, std::min(piece_columns, columns.size() - first));
    parallel_runs(rows(), piece_rows, [&](size_t begin, size_t end) {
      const Matrix<float> piece =
          share_.read(std::span(table_rows_).subspan(begin, end - begin), part);
      transpose(piece.data(), piece.rows(), piece.columns(), values + first * padded_rows() + begin,
                padded_rows());
    });
  }
}

void TrainingColumns::replicate(const Indices& features, const Indices& likely) {
  const auto is_replicated = [&](int feature) {
    return std::ranges::contains(replicated_, feature);
  };
  if (std::ranges::all_of(features, is_replicated)) return;
  const size_t spare = std::min<size_t>(share_.memory() / 16 / (sizeof(float) * rows()), 192);
  Indices wanted = features;
  wanted.append_range(likely | std::views::take(spare));
  if (replicated_.size() > features.size() + spare) drop_all_but(wanted);
  std::erase_if(wanted, is_replicated);
  wanted = distinct(wanted);
  if (hold_ != Hold::all) receive(wanted);
  replicated_.append_range(wanted);
}

void TrainingColumns::receive(const Indices& features) {
  const Communicator& comm = share_.comm;
  const auto needs_from = [&](int rank) {
    const Range owned = comm.share(units_.size(), rank);
    Indices own = features;
    std::erase_if(own,
                  [&](size_t feature) { return feature < owned.begin || feature >= owned.end; });
    return needs_of(own);
  };
  const Indices own = needs_from(comm.rank());
  AlignedVector<float> values(own.size() * padded_rows());
  comm.agree([&] { read(own, values.data()); });
  values = comm.all_gather(values);
  const float* next = values.data();
  for (int rank = 0; rank < comm.size(); ++rank) {
    for (int column : needs_from(rank)) {
      if (places_[column] == nullptr) {
        places_[column] = (received_[column] = aligned_array<float>(padded_rows())).get();
        std::copy_n(next, padded_rows(), places_[column]);
      }
      next += padded_rows();
    }
  }
}

void TrainingColumns::drop_all_but(const Indices& features) {
  std::erase_if(replicated_,
                [&](int feature) { return !std::ranges::contains(features, feature); });
  const Indices needed = needs_of(replicated_);
  std::erase_if(received_, [&](const auto& entry) {
    if (std::ranges::binary_search(needed, entry.first)) return false;
    places_[entry.first] = nullptr;
    return true;
  });
}

}  // namespace chromatex
