#include "api/lookup/matches.hpp"
#include "core/text.hpp"
#include "report/report.hpp"

namespace chromatex {
namespace {

std::string contact_sheet(const Matches& matches, const Indices& queries) {
  Evidence evidence = matches.evidence();
  for (int row : queries) {
    QueryExample& example = evidence.examples.emplace_back(row, matches[row].match.neighbours);
    for (Neighbour& found : example.results)
      found.row += static_cast<int>(matches.row_plan().rows());
  }
  return draw_contact_sheet(evidence);
}

}  // namespace

BadImages query(const Context& context, const QueryOptions& options, const QuerySink& sink) {
  const ContextScope scope(context);
  const Communicator& comm = context.comm;
  comm.on_root([&] {
    const std::string extension = lower_case(options.sheet.extension().string());
    if (options.sheet.empty() || extension == ".html" || extension == ".htm") return;
    refuse("--sheet {} must end in .html", options.sheet.string());
  });
  Matches matches(context, options, [](const Model&) {});
  matches.search({size_t(options.top)});
  BadImages bad;
  comm.on_root([&] {
    const RowPlan& row_plan = matches.row_plan();
    sink.begin(matches.indexed_names());
    Indices queries;
    for (size_t row = 0; row < row_plan.rows(); ++row) {
      RowMatch found = matches[row];
      if (found.state != RowState::done) continue;
      sink.answer({row_plan.name(row), std::move(found.match.neighbours)});
      if (!options.sheet.empty()) queries.push_back(int(row));
    }
    bad = matches.bad_images();
    if (options.sheet.has_parent_path()) make_folder(options.sheet.parent_path());
    if (!options.sheet.empty()) write_file(options.sheet, contact_sheet(matches, queries));
  });
  return bad;
}

}  // namespace chromatex
