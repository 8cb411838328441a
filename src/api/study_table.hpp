#pragma once

#include "evaluation/cross_validator.hpp"
#include "features/registry.hpp"
#include "store/feature_store.hpp"

namespace chromatex {

/// The columns of a store that one study sees.
class StudyTable final : public FeatureTable {
 public:
  StudyTable(const FeatureStore& store, const std::vector<ColumnPart>& parts);

  Matrix<float> read(std::span<const int> rows, std::span<const int> columns) const override {
    return store_.read(rows, pick(places_, columns));
  }
  const std::vector<Column>& columns() const override { return columns_; }
  /// A hash of what the values in these rows were computed from.
  Fingerprint hash_of(const Indices& rows) const {
    return Fingerprint::of(key_, pick(store_.keys(), rows));
  }

  StudyData study_data(const SplitPlan& plan) const {
    return {*this, plan, [this](const Indices& rows) { return hash_of(rows); }};
  }

 private:
  const FeatureStore& store_;
  std::vector<Column> columns_;
  Indices places_;
  Fingerprint key_;
};

}  // namespace chromatex
