#pragma once

#include "api/planning/altered_rows.hpp"
#include "evaluation/cross_validator.hpp"

namespace chromatex {

/// The columns of a store that one study sees. Its altered rows follow the store's own.
class StudyTable final : public FeatureTable {
 public:
  /// `wanted` are the study's rows in `altered`, whose store has the same columns as `store`.
  StudyTable(const FeatureStore& store, const std::vector<ColumnPart>& parts,
             const AlteredStore& altered, std::span<const AlteredRow> wanted);

  const std::vector<Column>& columns() const override { return columns_; }
  Matrix<float> read(std::span<const int> rows, std::span<const int> columns) const override;

  StudyData study_data(const SplitPlan& plan) const {
    return {*this, plan, [this](const Indices& rows) { return hash_of(rows); }, altered_};
  }

 private:
  /// A hash of what the values in these rows were computed from.
  Fingerprint hash_of(const Indices& rows) const;

  const FeatureStore& store_;
  const FeatureStore* altered_store_;
  std::vector<AlteredRow> altered_;
  Indices altered_places_;  // the row of each in its store
  std::vector<Column> columns_;
  Indices places_;  // of the columns in the stores
  Fingerprint key_;
};

}  // namespace chromatex
