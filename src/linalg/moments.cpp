#include "linalg/moments.hpp"

#include <algorithm>

namespace chromatex {

void sum_whole_numbers(const Communicator& comm, Matrix<double>& values, bool lower) {
  if (comm.size() == 1) return;
  const auto part_of = [&](size_t row) {
    return values.row(row).first(lower ? row + 1 : values.columns());
  };
  // Messages of a few megabytes are efficient, and need no second copy of the matrix.
  const size_t run = 1 + (size_t{1} << 20) / (values.columns() + 1);
  std::vector<int64_t> message;
  for (size_t first = 0; first < values.rows(); first += run) {
    const size_t end = std::min(values.rows(), first + run);
    message.clear();
    for (size_t row = first; row < end; ++row) {
      message.insert(message.end(), part_of(row).begin(), part_of(row).end());
    }
    comm.all_reduce_sum(message);
    auto next = message.begin();
    for (size_t row = first; row < end; ++row) {
      for (double& value : part_of(row)) value = static_cast<double>(*next++);
    }
  }
}

}  // namespace chromatex
