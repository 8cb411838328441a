#include "report/report.hpp"

namespace chromatex {

Files draw_report(const Result&, const Evidence&) { return {}; }
Files draw_report(const SweepResult&) { return {}; }
std::string draw_contact_sheet(const Evidence&) { return {}; }

}  // namespace chromatex
