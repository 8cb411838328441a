#include "api/matches.hpp"
#include "core/text.hpp"
#include "extraction/thumbnailer.hpp"
#include "report/report.hpp"

namespace chromatex {
namespace {

/// Rows below the index's size are indexed rows; the queries follow.
std::string contact_sheet(const Context& context, const Matches& matches, const Indices& queries) {
  const Model& model = matches.model();
  const RowPlan& row_plan = matches.row_plan();
  const auto indexed = static_cast<int>(model.paths.size());
  Thumbnailer of_index(context, model.preparation);
  Thumbnailer of_queries(context, row_plan.preparation());
  Evidence evidence;
  evidence.name = [&](int row) {
    return row < indexed ? matches.indexed_name(row) : row_plan.name(row - indexed);
  };
  evidence.picture = [&](int row, int side) {
    if (row < indexed)
      return of_index(fs::path(model.root) / model.paths[row], matches.indexed_area(row), side);
    return of_queries(row_plan.input().dataset.root / row_plan.sample_at(row - indexed).path,
                      row_plan.named_area(row - indexed), side);
  };
  for (int row : queries) evidence.examples.push_back({indexed + row, matches[row].match.neighbours});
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
    if (!options.sheet.empty()) write_file(options.sheet, contact_sheet(context, matches, queries));
  });
  return bad;
}

QueryAnswers query(const Context& context, const QueryOptions& options) {
  QueryAnswers result;
  result.bad = query(context, options,
                     {[&](std::vector<RowName> indexed) { result.indexed = std::move(indexed); },
                      [&](const QueryAnswer& answer) { result.answers.push_back(answer); }});
  return result;
}

}  // namespace chromatex
