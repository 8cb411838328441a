#include "evaluation/groups.hpp"

#include <functional>
#include <optional>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "evaluation/folds.hpp"

namespace chromatex {
namespace {

/// Numbers the keys of rows from 0; a row without a key gets -1.
template <class Key>
Indices number_keys(const Indices& rows, const std::function<std::optional<Key>(int)>& key_of) {
  std::unordered_map<Key, int> numbers;
  Indices result(rows.size(), -1);
  for (size_t k = 0; k < rows.size(); ++k) {
    if (const auto key = key_of(rows[k]))
      result[k] = numbers.emplace(*key, numbers.size()).first->second;
  }
  return result;
}

}  // namespace

Indices groups_among(std::span<const RowFacts> facts, const Indices& rows) {
  const auto named_group = [&](int row) {
    const std::string_view group = facts[row].group;
    return group.empty() ? std::nullopt : std::optional(group);
  };
  const Indices links[] = {
      number_keys<std::string_view>(rows, named_group),
      number_keys<uint64_t>(rows, [&](int row) { return facts[row].picture; }),
      number_keys<uint64_t>(rows, [&](int row) { return facts[row].content; })};
  return join_groups(links);
}

OwnSplit own_split(std::span<const RowFacts> facts, const Indices& rows) {
  OwnSplit split;
  std::unordered_set<uint64_t> trained_regions;
  std::unordered_set<uint64_t> trained_pictures;
  std::unordered_set<std::string_view> trained_groups;
  for (int row : rows) {
    if (facts[row].side != Side::train) continue;
    split.train.push_back(row);
    trained_regions.insert(facts[row].content);
    trained_pictures.insert(facts[row].picture);
    trained_groups.insert(facts[row].group);
  }
  std::set<int> identical;
  Indices shared;  // positions in `rows`
  for (size_t k = 0; k < rows.size(); ++k) {
    const RowFacts& sample = facts[rows[k]];
    if (sample.side != Side::test) continue;
    const bool is_copy = trained_regions.contains(sample.content);
    // Another region of a training image is a shared group, not a copy.
    if ((!sample.group.empty() && trained_groups.contains(sample.group)) ||
        (!is_copy && trained_pictures.contains(sample.picture))) {
      shared.push_back(static_cast<int>(k));
    }
    if (is_copy) {
      identical.insert(sample.sample);
    } else {
      split.test.push_back(rows[k]);
    }
  }
  // A clean split needs no grouping.
  const Indices groups = shared.empty() ? Indices{} : pick(groups_among(facts, rows), shared);
  split.overlap = {identical.size(), 0, distinct(groups).size()};
  return split;
}

}  // namespace chromatex
