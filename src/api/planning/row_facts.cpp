#include "api/planning/row_facts.hpp"

#include <unordered_map>

#include "api/study_table.hpp"
#include "evaluation/splits/near_copies.hpp"
#include "parallel/shared_work.hpp"

namespace chromatex {

std::vector<uint64_t> hash_rows(const Communicator& comm, size_t rows,
                                const std::function<Matrix<float>(const Indices& rows)>& read) {
  return map_blocks(comm, rows, 64, [&](Range block) {
    const Matrix<float> values =
        read(std::views::iota(int(block.begin), int(block.end)) | std::ranges::to<Indices>());
    std::vector<uint64_t> hashes;
    for (size_t k = 0; k < block.size(); ++k) hashes.push_back(hash_of_values(values.row(k)));
    return hashes;
  });
}

uint64_t hash_of_values(std::span<const float> values) {
  std::vector<float> copy(values.begin(), values.end());
  for (float& value : copy) value += 0.0F;  // turns -0 into 0
  return Fingerprint::of(std::span(copy)).low;
}

uint64_t hash_of_tile(const RowPlan& row_plan, size_t row, uint64_t image) {
  const auto [x, y, width, height] = row_plan.named_area(row);
  return Fingerprint::of(image, x, y, width, height).low;
}

uint64_t content_of_row(const RowPlan& row_plan, size_t row, uint64_t image) {
  return row_plan.region(row) < 0 ? image : hash_of_tile(row_plan, row, image);
}

Indices number_copy_sets(std::span<const RowFacts> facts,
                         const std::function<std::vector<uint8_t>(int row)>& signature,
                         const Communicator& comm) {
  std::unordered_map<uint64_t, int> numbers;
  Indices first_rows;  // of each picture
  for (int row = 0; row < std::ssize(facts); ++row) {
    if (!facts[row].used) continue;
    if (numbers.emplace(facts[row].picture, numbers.size()).second) first_rows.push_back(row);
  }
  const auto signature_of_picture = [&](size_t k) {
    static_assert(sizeof(Signature) == signature_bytes);
    Signature bytes{};
    std::ranges::copy(signature(first_rows[k]), bytes.begin());
    return bytes;
  };
  const Indices sets = find_near_copies(first_rows.size(), signature_of_picture, comm);
  Indices set_of_row;
  for (const RowFacts& row : facts)
    set_of_row.push_back(row.used ? sets[numbers[row.picture]] : -1);
  return set_of_row;
}

std::vector<RowFacts> expected_row_facts(const RowPlan& row_plan) {
  std::vector<RowFacts> facts;
  facts.reserve(row_plan.rows());
  for (size_t row = 0; row < row_plan.rows(); ++row) {
    const int index = row_plan.sample_of(row);
    const Sample& sample = row_plan.sample_at(row);
    const uint64_t file = row_plan.input().scan.facts[index].content.low;
    facts.push_back({.used = !row_plan.bad.contains(index),
                     .sample = index,
                     .label = row_plan.label(row),
                     .group = sample.group,
                     .side = sample.side,
                     .picture = file,
                     .content = content_of_row(row_plan, row, file),
                     .path = sample.path,
                     .fold = sample.fold,
                     .region = row_plan.region(row)});
  }
  return facts;
}

std::vector<RowFacts> stored_row_facts(const Communicator& comm, const RowPlan& row_plan,
                                       const FeatureStore& store, const StudyOptions& options) {
  std::vector<RowFacts> facts = expected_row_facts(row_plan);
  if (!row_plan.input().table.empty()) {
    // Rows that differ only in values that no model may use look the same.
    const FeaturePool pool(find_columns(store.names()), options);
    const Indices columns = pool.columns_for(pool.candidates);
    const auto hashes = hash_rows(comm, store.rows(),
                                  [&](const Indices& rows) { return store.read(rows, columns); });
    for (size_t k = 0; k < facts.size(); ++k) facts[k].picture = facts[k].content = hashes[k];
    return facts;
  }
  const auto states = comm.from_root([&] { return store.states(); });
  const auto hashes = comm.from_root([&] { return store.pixel_hashes(); });
  comm.agree([&] {
    for (size_t k = 0; k < facts.size(); ++k) {
      facts[k].used &= states[k] == RowState::done;
      facts[k].picture = hashes[k].picture;
      facts[k].content = content_of_row(row_plan, k, hashes[k].region);
    }
    if (std::ranges::none_of(facts, &RowFacts::used)) row_plan.refuse_bad("No image is left");
  });
  if (!row_plan.input().labelled()) return facts;
  const auto signature = [&](int row) {
    return std::ranges::to<std::vector>(store.signatures(Indices{row}).values());
  };
  const Indices sets = number_copy_sets(facts, signature, comm);
  for (size_t k = 0; k < facts.size(); ++k) facts[k].copy_set = sets[k];
  return facts;
}

}  // namespace chromatex
