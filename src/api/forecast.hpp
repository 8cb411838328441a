#pragma once

#include <string>

#include "api/options.hpp"
#include "extraction/row_plan.hpp"

namespace chromatex {

/// Images and groups in each class. Unless `whole`, many classes are summed up in one line.
std::string census(const RowPlan& row_plan, bool whole);

/// A study that will follow extraction, on this many columns.
struct PlannedStudy {
  StudyOptions options;
  size_t columns = 0;
  size_t splits = 1;
};

/// The time, memory and disk that a run is expected to take. Extraction is timed on a generated
/// image; the rest comes from operation counts, and is good to a factor of about three.
std::string forecast(const Communicator& comm, const RowPlan& row_plan,
                     const std::vector<ColumnPart>& parts, size_t rows_left,
                     std::span<const PlannedStudy> studies);

}  // namespace chromatex
