#pragma once

#include <optional>

#include "api/lookup.hpp"
#include "extraction/row_plan.hpp"
#include "store/feature_store.hpp"

namespace chromatex {

/// Each input row's nearest indexed rows. Ranks compute only the model's features, and search for
/// their own rows; rank 0 holds what they find.
class Matches {
 public:
  /// `depth` gives the number of neighbours to find, and may refuse the model.
  Matches(const Context& context, const LookupOptions& options,
          const std::function<size_t(const Model&)>& depth);

  struct Row {
    int row = 0;
    RowState state = RowState::missing;
    Match match;
    std::string cause;

    static auto fields(auto& self) {
      return std::tie(self.row, self.state, self.match, self.cause);
    }
  };

  const Model& model() const { return model_; }
  const RowPlan& row_plan() const { return *row_plan_; }
  /// Without neighbours for a bad image or a masked tile.
  const Match& operator[](size_t row) const { return rows_[row].match; }
  RowName indexed_name(size_t row) const;
  std::vector<RowName> indexed_names() const;
  Rectangle indexed_area(size_t row) const;

  /// For rank 0. Warns of each bad image, if they are to be skipped.
  BadImages bad_images() const;

 private:
  void search_images(size_t depth);
  void search_table(size_t depth);

  const Context& context_;
  const Communicator& comm_;
  const LookupOptions& options_;
  Progress& progress_;
  Model model_;
  Input input_;
  std::optional<RowPlan> row_plan_;
  std::vector<Row> rows_;
};

}  // namespace chromatex
