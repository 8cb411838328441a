#include "evaluation/splits/groups.hpp"

#include <unordered_map>
#include <unordered_set>

namespace chromatex {
namespace {

/// What some training rows show to a model.
struct Seen {
  Seen(std::span<const RowFacts> facts, const Indices& rows) {
    for (int row : rows) {
      contents.insert(facts[row].content);
      pictures.insert(facts[row].picture);
      if (facts[row].copy_set >= 0) copy_sets.insert(facts[row].copy_set);
      if (!facts[row].group.empty()) named_groups.insert(facts[row].group);
    }
  }

  std::unordered_set<uint64_t> contents;
  std::unordered_set<uint64_t> pictures;
  std::unordered_set<int> copy_sets;
  std::unordered_set<std::string_view> named_groups;
};

}  // namespace

Indices groups_among(std::span<const RowFacts> facts, const Indices& rows) {
  DisjointSets sets(rows.size());
  std::unordered_map<std::string_view, int> first_in_group;
  std::unordered_map<uint64_t, int> first_of_picture;
  std::unordered_map<int, int> first_copy;
  for (int k = 0; k < std::ssize(rows); ++k) {
    const auto join = [&](auto& firsts, auto key) {
      sets.join(k, firsts.try_emplace(key, k).first->second);
    };
    const RowFacts& row = facts[rows[k]];
    join(first_of_picture, row.picture);
    if (!row.group.empty()) join(first_in_group, row.group);
    if (row.copy_set >= 0) join(first_copy, row.copy_set);
  }
  return sets.numbers();
}

OwnSplits own_splits(std::span<const RowFacts> facts, const Indices& rows, const Indices& parts,
                     const Indices& tested) {
  OwnSplits splits;
  Indices identical;
  Indices shared;  // positions in `rows`
  for (int part : tested) {
    Indices& train = splits.train.emplace_back(rows);
    Indices& test = splits.test.emplace_back();
    std::erase_if(train, [&](int row) { return parts[row] == part; });
    const Seen seen(facts, train);
    for (int k = 0; k < std::ssize(rows); ++k) {
      if (parts[rows[k]] != part) continue;
      const RowFacts& row = facts[rows[k]];
      const bool copy = seen.contents.contains(row.content);
      // A training image under another mask shows other pixels: it is a shared group, and no copy.
      const bool other_mask = !copy && seen.pictures.contains(row.picture);
      if (other_mask || seen.named_groups.contains(row.group)) shared.push_back(k);
      if (copy) {
        identical.push_back(row.sample);
      } else if (!other_mask && seen.copy_sets.contains(row.copy_set)) {
        ++splits.overlap.near_copies;
      } else {
        test.push_back(rows[k]);
      }
    }
  }
  splits.overlap.identical_images = distinct(identical).size();
  if (!shared.empty()) {
    splits.overlap.shared_groups = distinct(pick(groups_among(facts, rows), shared)).size();
  }
  return splits;
}

}  // namespace chromatex
