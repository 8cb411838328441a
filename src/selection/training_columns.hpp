#pragma once

#include <map>
#include <vector>

#include "core/aligned.hpp"
#include "models/feature_units.hpp"
#include "parallel/communicator.hpp"
#include "selection/select.hpp"

namespace chromatex {

/// The training rows of the features that one rank works on: those that it holds for the whole
/// search, and the few that are replicated on all ranks for a while. Rows are sorted by class.
class TrainingColumns {
 public:
  /// Columns end in zeros, up to a multiple of this many rows.
  static constexpr size_t row_step = 16;

  /// `units` has one element for each candidate. Reads the features in `share`, or all of them.
  TrainingColumns(const SelectionProblem& problem, std::vector<FeatureUnit> units, Range share,
                  bool hold_all);

  size_t rows() const { return order_.size(); }
  size_t padded_rows() const { return round_up(rows(), row_step); }
  /// Where each row stands in the problem's rows.
  const Indices& order() const { return order_; }
  const std::vector<Range>& classes() const { return classes_; }
  const Indices& groups() const { return groups_; }

  const std::vector<FeatureUnit>& units() const { return units_; }
  Range share() const { return share_; }
  Range held() const { return held_; }
  const Indices& replicated() const { return replicated_; }
  /// A table column that a held or a replicated feature needs.
  const float* column(int column) const { return places_[column]; }

  /// Collective: replicates `features`, and if one of them is new, those in `likely` too. Features
  /// that were replicated earlier may be dropped.
  void replicate(const Communicator& comm, const Indices& features, const Indices& likely);

 private:
  void read(const SelectionProblem& problem, const Indices& columns);
  void receive(const Communicator& comm, int feature);
  void drop_all_but(const Indices& features);

  Indices order_;
  std::vector<Range> classes_;
  Indices groups_;
  std::vector<FeatureUnit> units_;
  Range share_;
  Range held_;
  bool hold_all_;
  Indices replicated_;
  std::vector<float*> places_;  // by table column
  Aligned<float> held_values_;
  std::map<int, Aligned<float>> received_;  // by table column
};

}  // namespace chromatex
