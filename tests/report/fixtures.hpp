#pragma once

#include "report/report.hpp"

namespace chromatex {

/// A run that never took place. Row r is of class r % classes, and the second half are test rows.
struct FakeRun {
  Result result;
  Evidence evidence;
};

/// Names "class 0", "class 1" and so on.
std::vector<std::string> numbered_classes(size_t count);

/// Every `wrong_every`th test row is given another class. Runs: sfs, then none, which is saved.
FakeRun fake_classification(const std::vector<std::string>& classes, int tests_per_class,
                            int wrong_every);

/// One run, by ACO. Each example has 4 results, of which the last is of another class.
FakeRun fake_retrieval(const std::vector<std::string>& classes);

/// Every combination. Validation falls from 90% by rank, while the test rate rises from 50%.
SweepResult fake_sweep(const decltype(SweepResult::varied)& varied);

/// Every kind of page, with `text` wherever a user's words can go.
std::map<std::string, Files> pages_full_of(const std::string& text);

size_t occurrences(std::string_view text, std::string_view part);

}  // namespace chromatex
