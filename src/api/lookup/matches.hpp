#pragma once

#include <optional>

#include "api/lookup/lookup.hpp"
#include "api/lookup/match_store.hpp"
#include "report/report.hpp"

namespace chromatex {

struct MatchOptions {
  size_t depth = 1;         // the number of neighbours to find
  bool signatures = false;  // whether rows keep the signatures that tell near copies
  /// A folder that keeps the matches, so that a second run resumes. It may be empty.
  fs::path progress_folder = {};
};

/// A model, new data, and what the model says about each of its rows. Each rank computes the
/// model's features for its own rows and matches them. Rank 0 keeps the results.
class Matches {
 public:
  /// Changes how the images are prepared, from the way that the model was trained.
  using Adapt = std::function<void(Preparation&, const Model&, const Input&)>;

  /// Reads the model, which `check` may refuse, and plans the rows. It is collective.
  Matches(const Context& context, const LookupOptions& options,
          const std::function<void(const Model&)>& check, const Adapt& adapt = {});

  const Model& model() const { return model_; }
  const RowPlan& row_plan() const { return *row_plan_; }
  RowName indexed_name(size_t row) const;
  std::vector<RowName> indexed_names() const;
  Rectangle indexed_area(size_t row) const;
  /// Names and pictures for a page. The indexed rows are numbered after those of the input.
  Evidence evidence() const;

  /// Matches all rows. It is collective, and what follows it is for rank 0.
  void search(const MatchOptions& options);

  /// It is quickest in the order of the rows. The rows of a bad image are all missing.
  RowMatch operator[](size_t row) const;
  void mark_bad(int sample, std::string cause) { row_plan_->bad.emplace(sample, std::move(cause)); }
  /// Warns of each bad image, if they are to be skipped.
  BadImages bad_images() const;
  /// Deletes what was kept for a second run.
  void discard_progress() { store_->discard(); }

 private:
  void search_images(const RowCoder& coder, Indices rows);
  void search_table(const RowCoder& coder);

  const Context& context_;
  const LookupOptions& options_;
  Model model_;
  Input input_;
  std::optional<RowPlan> row_plan_;
  std::optional<MatchStore> store_;
};

}  // namespace chromatex
