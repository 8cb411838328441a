#pragma once

#include <map>
#include <vector>

#include "core/aligned.hpp"
#include "models/feature_units.hpp"
#include "selection/column_share.hpp"
#include "selection/select.hpp"

namespace chromatex {

/// The features that one rank needs as whole columns: those that it holds for the whole search, and
/// the few that are replicated on all ranks for a while. Rows are sorted by class.
class TrainingColumns {
 public:
  /// Columns end in zeros, up to a multiple of this many rows.
  static constexpr size_t row_step = 16;

  enum class Hold { none, share, all };

  /// Collective. `units` has one element for each candidate.
  TrainingColumns(const ColumnShare& share, const SelectionProblem& problem,
                  std::vector<FeatureUnit> units, Hold hold);

  size_t rows() const { return order_.size(); }
  size_t padded_rows() const { return round_up(rows(), row_step); }
  /// Where each row stands in the problem's rows, and in the table.
  const Indices& order() const { return order_; }
  const Indices& table_rows() const { return table_rows_; }
  const std::vector<Range>& classes() const { return classes_; }
  /// Each row's position in classes().
  const Indices& class_of() const { return class_of_; }
  const Indices& groups() const { return groups_; }

  const std::vector<FeatureUnit>& units() const { return units_; }
  Range held() const;
  const Indices& replicated() const { return replicated_; }
  /// A table column that a held or a replicated feature needs.
  const float* column(int column) const { return places_[column]; }

  /// Collective: replicates `features`, and if one of them is new, as many of `likely` as the
  /// memory allows. Features that were replicated earlier may be dropped.
  void replicate(const Indices& features, const Indices& likely);

 private:
  Indices needs_of(const Indices& features) const;
  /// Writes the padded columns to `values`, one after another.
  void read(const Indices& columns, float* values) const;
  void receive(const Indices& features);
  void drop_all_but(const Indices& features);

  const ColumnShare& share_;
  Indices order_;
  Indices table_rows_;
  std::vector<Range> classes_;
  Indices class_of_;
  Indices groups_;
  std::vector<FeatureUnit> units_;
  Hold hold_;
  Indices replicated_;
  std::vector<float*> places_;  // by table column
  Aligned<float> held_values_;
  std::map<int, Aligned<float>> received_;  // by table column
};

}  // namespace chromatex
