#include "api/row_facts.hpp"

#include <unordered_map>

#include "api/study_table.hpp"
#include "evaluation/near_copies.hpp"
#include "parallel/threads.hpp"

namespace chromatex {
namespace {

/// Hashes the values that a model may use, since rows that differ only in others look the same.
std::vector<uint64_t> hash_table_rows(const FeatureStore& store, const StudyOptions& options) {
  const FeaturePool pool(find_columns(store.names()), options);
  const Indices columns = pool.columns_for(pool.candidates);
  const Indices rows = first_indices(store.rows());
  std::vector<uint64_t> hashes(rows.size());
  parallel_runs(rows.size(), 64, [&](size_t begin, size_t end) {
    const Matrix<float> values = store.read(std::span(rows).subspan(begin, end - begin), columns);
    for (size_t k = begin; k < end; ++k) hashes[k] = hash_of_values(values.row(k - begin));
  });
  return hashes;
}

}  // namespace

uint64_t hash_of_values(std::span<const float> values) {
  std::vector<float> copy(values.begin(), values.end());
  for (float& value : copy) value += 0.0F;  // turns -0 into 0
  return Fingerprint::of(std::span(copy)).low;
}

Indices number_copy_sets(std::span<const RowFacts> facts,
                         const std::function<std::vector<uint8_t>(int row)>& signature) {
  std::unordered_map<uint64_t, int> numbers;
  Indices first_rows;  // of each picture
  for (int row = 0; row < std::ssize(facts); ++row) {
    if (!facts[row].used) continue;
    if (numbers.emplace(facts[row].picture, numbers.size()).second) first_rows.push_back(row);
  }
  const Indices sets = find_near_copies(first_rows.size(), [&](size_t k) {
    static_assert(sizeof(Signature) == signature_bytes);
    Signature bytes{};
    std::ranges::copy(signature(first_rows[k]), bytes.begin());
    return bytes;
  });
  Indices set_of_row;
  for (const RowFacts& row : facts)
    set_of_row.push_back(row.used ? sets[numbers[row.picture]] : -1);
  return set_of_row;
}

std::vector<RowFacts> expected_row_facts(const RowPlan& row_plan) {
  std::vector<RowFacts> facts;
  for (size_t row = 0; row < row_plan.rows(); ++row) {
    const int index = row_plan.sample_of(row);
    const Sample& sample = row_plan.sample_at(row);
    const uint64_t file = row_plan.input().scan.facts[index].content.low;
    facts.push_back({.used = !row_plan.bad.contains(index),
                     .sample = index,
                     .label = sample.label,
                     .group = sample.group,
                     .side = sample.side,
                     .picture = file,
                     .content = file,
                     .path = sample.path,
                     .fold = sample.fold});
  }
  return facts;
}

std::vector<RowFacts> stored_row_facts(const Communicator& comm, const RowPlan& row_plan,
                                       const FeatureStore& store, const StudyOptions& options) {
  std::vector<RowFacts> facts = expected_row_facts(row_plan);
  if (!row_plan.input().table.empty()) {
    const auto hashes = comm.from_root([&] { return hash_table_rows(store, options); });
    for (size_t k = 0; k < facts.size(); ++k) facts[k].picture = facts[k].content = hashes[k];
    return facts;
  }
  comm.agree([&] {
    const std::vector<RowState> states = store.states();
    const std::vector<PixelHash> hashes = store.pixel_hashes();
    for (size_t k = 0; k < facts.size(); ++k) {
      facts[k].used &= states[k] == RowState::done;
      facts[k].picture = hashes[k].picture;
      facts[k].content = hashes[k].region;
    }
    if (std::ranges::none_of(facts, &RowFacts::used)) row_plan.refuse_bad("No image is left");
  });
  if (!row_plan.input().labelled()) return facts;
  const auto signature = [&](int row) {
    return std::ranges::to<std::vector>(store.signatures(Indices{row}).values());
  };
  const Indices sets = comm.from_root([&] { return number_copy_sets(facts, signature); });
  for (size_t k = 0; k < facts.size(); ++k) facts[k].copy_set = sets[k];
  return facts;
}

}  // namespace chromatex
