#include "selection/training_columns.hpp"

#include <algorithm>
#include <set>

#include "parallel/threads.hpp"
#include "selection/scatter_kernels.hpp"

namespace chromatex {

TrainingColumns::TrainingColumns(const SelectionProblem& problem, std::vector<FeatureUnit> units,
                                 Range share, bool hold_all)
    : order_(first_indices(problem.rows.size())),
      units_(std::move(units)),
      share_(share),
      held_(hold_all ? Range{0, units_.size()} : share),
      hold_all_(hold_all),
      places_(problem.table.columns().size()) {
  std::ranges::stable_sort(order_, {}, [&](int row) { return problem.labels[row]; });
  groups_ = pick(problem.groups, order_);
  const Indices labels = pick(problem.labels, order_);
  for (size_t row = 0; row < rows(); ++row) {
    if (row == 0 || labels[row] != labels[row - 1]) classes_.push_back({row, row});
    ++classes_.back().end;
  }

  Indices columns;
  for (size_t feature = held_.begin; feature < held_.end; ++feature) {
    columns.insert(columns.end(), units_[feature].needs.begin(), units_[feature].needs.end());
  }
  if (!columns.empty()) read(problem, distinct(columns));
}

void TrainingColumns::read(const SelectionProblem& problem, const Indices& columns) {
  held_values_ = aligned_array<float>(columns.size() * padded_rows());
  for (size_t index = 0; index < columns.size(); ++index) {
    float* place = places_[columns[index]] = held_values_.get() + index * padded_rows();
    std::fill(place + rows(), place + padded_rows(), 0.0F);
  }
  // A piece stays in the cache while it is transposed, and is wide enough for efficient reads.
  constexpr size_t piece_rows = 64;
  constexpr size_t piece_columns = 2560;
  const Indices table_rows = pick(problem.rows, order_);
  for (size_t first = 0; first < columns.size(); first += piece_columns) {
    const auto part =
        std::span(columns).subspan(first, std::min(piece_columns, columns.size() - first));
    parallel_runs(rows(), piece_rows, [&](size_t begin, size_t end) {
      const Matrix<float> piece =
          problem.table.read(std::span(table_rows).subspan(begin, end - begin), part);
      transpose(piece.data(), piece.rows(), piece.columns(), places_[part.front()] + begin,
                padded_rows());
    });
  }
}

void TrainingColumns::replicate(const Communicator& comm, const Indices& features,
                                const Indices& likely) {
  const auto is_replicated = [&](int feature) {
    return std::ranges::count(replicated_, feature) > 0;
  };
  if (std::ranges::all_of(features, is_replicated)) return;
  Indices wanted = features;
  wanted.insert(wanted.end(), likely.begin(), likely.end());
  constexpr size_t spare_features = 32;
  if (replicated_.size() > 2 * features.size() + spare_features) drop_all_but(wanted);
  for (int feature : wanted) {
    if (is_replicated(feature)) continue;
    if (!hold_all_) receive(comm, feature);
    replicated_.push_back(feature);
  }
}

void TrainingColumns::receive(const Communicator& comm, int feature) {
  int owner = 0;
  while (comm.share(units_.size(), owner).end <= static_cast<size_t>(feature)) ++owner;
  for (int column : units_[feature].needs) {
    if (places_[column] == nullptr) {
      places_[column] = (received_[column] = aligned_array<float>(padded_rows())).get();
    }
    comm.broadcast_bytes(places_[column], padded_rows() * sizeof(float), owner);
  }
}

void TrainingColumns::drop_all_but(const Indices& features) {
  std::erase_if(replicated_,
                [&](int feature) { return std::ranges::count(features, feature) == 0; });
  std::set<int> needed;
  for (int feature : replicated_) {
    needed.insert(units_[feature].needs.begin(), units_[feature].needs.end());
  }
  std::erase_if(received_, [&](const auto& entry) {
    if (needed.contains(entry.first)) return false;
    places_[entry.first] = nullptr;
    return true;
  });
}

}  // namespace chromatex
