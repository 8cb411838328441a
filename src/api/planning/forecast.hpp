#pragma once

#include <string>

#include "api/options.hpp"
#include "api/planning/study_cost.hpp"
#include "extraction/row_plan.hpp"

namespace chromatex {

/// Images and groups in each class. Unless `whole`, many classes are summed up in one line.
std::string census(const RowPlan& row_plan, bool whole);

/// The least memory that a job needs on each rank.
struct MemoryNeed {
  size_t lists = 0;  // the program, and its lists of rows and columns
  size_t image = 0;  // the largest image, while it is described
  size_t search = 0;
  size_t fit = 0;

  size_t total() const { return lists + std::max({image, search, fit}); }
  /// Refuses a smaller budget, with what the job needs and what would lower that.
  void require(size_t budget) const;
};

MemoryNeed memory_need(const Context& context, const RowPlan& row_plan,
                       const std::vector<ColumnPart>& parts, std::span<const PlannedStudy> studies);

struct Forecast {
  double seconds = 0;
  std::string text;
};

/// The time, memory and disk that a run is expected to take. Extraction is timed on a generated
/// image. The rest comes from operation counts, and the time of a small matrix product.
Forecast forecast(const Context& context, const RowPlan& row_plan,
                  const std::vector<ColumnPart>& parts, size_t rows_left,
                  std::span<const PlannedStudy> studies);

}  // namespace chromatex
