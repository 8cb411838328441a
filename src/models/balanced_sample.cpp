#include "models/balanced_sample.hpp"

#include <algorithm>
#include <unordered_map>

namespace chromatex {

Indices balanced_sample(std::span<const int> labels, std::span<const int> groups, size_t count,
                        RandomStream random) {
  Indices order = first_indices(labels.size());
  if (order.size() <= count) return order;
  random.shuffle(order);
  // Puts the first row of every key in front, then the second of every key, and so on.
  const auto take_turns = [&](const auto& key_of) {
    std::unordered_map<int64_t, int> seen;
    Indices turn(order.size());
    for (int row : order) turn[row] = seen[key_of(row)]++;
    std::ranges::stable_sort(order, {}, [&](int row) { return turn[row]; });
  };
  take_turns([&](int row) { return int64_t{labels[row]} << 32 | groups[row]; });
  take_turns([&](int row) { return labels[row]; });
  order.resize(count);
  std::ranges::sort(order);
  return order;
}

}  // namespace chromatex
