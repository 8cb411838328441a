#pragma once

#include "api/options.hpp"
#include "evaluation/splits/groups.hpp"
#include "extraction/row_plan.hpp"
#include "store/feature_store.hpp"

namespace chromatex {

/// What is known before extraction, when only equal files are known to be copies.
std::vector<RowFacts> expected_row_facts(const RowPlan& row_plan);

/// What is known once the rows are stored. All ranks call it.
std::vector<RowFacts> stored_row_facts(const Communicator& comm, const RowPlan& row_plan,
                                       const FeatureStore& store, const StudyOptions& options);

/// A hash of each stored row's values in some columns. All ranks call it.
std::vector<uint64_t> hash_rows(const Communicator& comm, size_t rows,
                                const std::function<Matrix<float>(const Indices& rows)>& read);

/// A hash of a table row's values.
uint64_t hash_of_values(std::span<const float> values);

/// A hash of a row's place, and of `image`, which is the hash of its masked image.
uint64_t hash_of_tile(const RowPlan& row_plan, size_t row, uint64_t image);

/// A row's RowFacts::content. An annotated tile stands for itself, since other annotations of the
/// same image show other pixels. Any other row stands for its image.
uint64_t content_of_row(const RowPlan& row_plan, size_t row, uint64_t image);

/// The mark that a model keeps of an image whose annotated tiles it was trained on.
inline uint64_t mark_of_annotated(uint64_t image) {
  return Fingerprint::of(image, "annotated").low;
}

/// Each row's RowFacts::copy_set. Threads call `signature` for the first row of each picture.
Indices number_copy_sets(std::span<const RowFacts> facts,
                         const std::function<std::vector<uint8_t>(int row)>& signature,
                         const Communicator& comm = Communicator::solo());

}  // namespace chromatex
