#include <algorithm>

#include "report/charts.hpp"
#include "report/sections.hpp"

namespace chromatex {
namespace {

Markup retrieval_table(const Result& result) {
  constexpr size_t most_classes = 200;
  PageTable table({"Class", "Queries", "Recall", "MAP", "Precision"}, 1);
  const Scores& scores = result.scores;
  table.add({"All", with_commas(result.test), percent(scores.recall, 1), percent(scores.map, 1),
             share_bar(scores.rate, 1)},
            true);
  for (const ClassResult* row : weakest_first(scores)) {
    if (table.size() > most_classes) break;
    table.add({shortened(row->name, 16), with_commas(row->test), percent(row->recall, 1),
               percent(row->map, 1), share_bar(row->rate, 1)});
  }
  return markup(
      "<div>{}<small>Weakest first; classes.csv has all. Precision and recall are those "
      "of the first {} results, so recall stays low where classes are larger. MAP, the mean "
      "average precision, judges the whole ranking.</small></div>",
      table.draw(), result.top);
}

Markup precision_recall_figure(Page& page, const Result& result) {
  LineChart chart{{"Recall", "recall", true}, {"Precision", "precision", true, {0, 1}}, {}};
  for (const RunResult& run : result.runs) {
    Series series{search_title(run.search), look_of(run), {}};
    for (double precision : run.scores.precision_at_recall) {
      series.points.push_back({series.points.size() / 10.0, precision});
    }
    chart.series.push_back(std::move(series));
  }
  return page.figure("precision-recall", draw_lines(chart),
                     "Precision against recall, averaged over the queries. Each point is the best "
                     "precision once at least that share of the query's class has been found.");
}

}  // namespace

std::vector<const ClassResult*> weakest_first(const Scores& scores) {
  std::vector<const ClassResult*> classes;
  for (const ClassResult& row : scores.by_class) {
    if (row.test > 0) classes.push_back(&row);
  }
  std::stable_sort(classes.begin(), classes.end(),
                   [](const auto* a, const auto* b) { return a->rate < b->rate; });
  return classes;
}

void add_retrieval_classes(Page& page, const Result& result) {
  if (result.test == 0) return;
  page.heading("Retrieval by class");
  Markup blocks = retrieval_table(result);
  page.add(side_by_side(blocks += precision_recall_figure(page, result)));
}

void add_votes(Page& page, const Subject& subject) {
  constexpr size_t most_votes = 100;
  const Result& result = subject.result;
  if (result.scores.votes.empty()) return;
  std::vector<std::pair<bool, const ImageVote*>> votes;  // with whether each is right
  size_t right = 0;
  for (const ImageVote& vote : result.scores.votes) {
    votes.emplace_back(subject.evidence.name(vote.row).label == result.classes[vote.predicted],
                       &vote);
    right += votes.back().first;
  }
  std::stable_sort(votes.begin(), votes.end(), [](const auto& a, const auto& b) {
    return std::pair(a.first, a.second->share) < std::pair(b.first, b.second->share);
  });
  page.heading("Whole images, by the vote of their tiles");
  page.paragraph(
      markup("Each image takes the class that most of its tiles were given. That is "
             "right for {} of {} ({}). Wrong votes come first, then the closest; "
             "votes.csv has all.",
             with_commas(right), counted(votes.size(), "test image"),
             percent(double(right) / votes.size())));
  votes.resize(std::min(votes.size(), most_votes));
  PageTable table({"Image", "True class", "Vote", "Tiles", "Agreeing"}, 3);
  for (const auto& [is_right, vote] : votes) {
    const RowName name = subject.evidence.name(vote->row);
    table.add(
        {shortened(name.path, 24), shortened(name.label, 16),
         markup("{}&nbsp;{}", is_right ? "✓" : "✗", shortened(result.classes[vote->predicted], 16)),
         with_commas(vote->tiles), share_bar(vote->share, 0)});
  }
  page.add(table.draw(8));
}

}  // namespace chromatex
