#pragma once

#include "api/options.hpp"
#include "features/feature_table.hpp"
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
  /// Stands for the values in these rows.
  Fingerprint key(const Indices& rows) const {
    return Fingerprint::of(key_, pick(store_.keys(), rows));
  }

 private:
  const FeatureStore& store_;
  std::vector<Column> columns_;
  Indices places_;
  Fingerprint key_;
};

/// The features that a study may choose, and must. Refuses a pattern that matches nothing.
struct FeaturePool {
  FeaturePool(std::span<const Column> columns, const StudyOptions& options);
  /// The columns that a metric over these features reads, ascending.
  Indices columns_for(const Indices& features) const;

  Indices candidates;
  Indices forced;

 private:
  std::vector<Indices> needs_;  // by column
};

}  // namespace chromatex
