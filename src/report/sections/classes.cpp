#include <algorithm>
#include <ranges>

#include "report/figures/charts.hpp"
#include "report/sections/sections.hpp"

namespace chromatex {
namespace {

Markup retrieval_table(const Result& result) {
  constexpr size_t most_classes = 200;
  PageTable table({"Class", "Queries", "Recall", "MAP", "Precision"}, 1);
  const Scores& scores = result.scores;
  table.add({"All", with_commas(result.test), percent(scores.recall, 1), percent(scores.map, 1),
             share_bar(scores.rate, 1)},
            true);
  for (const ClassResult& row : weakest_first(scores) | std::views::take(most_classes)) {
    table.add({shortened(row.name, 16), with_commas(row.test), percent(row.recall, 1),
               percent(row.map, 1), share_bar(row.rate, 1)});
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
    Series series{search_title(run.search), style_of(run), {}};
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

std::vector<ClassResult> weakest_first(const Scores& scores) {
  auto tested =
      scores.by_class | std::views::filter(&ClassResult::test) | std::ranges::to<std::vector>();
  std::ranges::stable_sort(tested, {}, &ClassResult::rate);
  return tested;
}

Markup vote_cell(const Result& result, const ImageVote& vote) {
  return markup("{}&nbsp;{}", vote.predicted == vote.actual ? "✓" : "✗",
                shortened(result.classes[vote.predicted], 16));
}

void add_retrieval_classes(Page& page, const Result& result) {
  if (result.test == 0) return;
  page.heading("Retrieval by class");
  page.add(side_by_side(retrieval_table(result), precision_recall_figure(page, result)));
}

void add_votes(Page& page, const Result& result, const Evidence& evidence) {
  constexpr size_t most_votes = 100;
  std::vector<ImageVote> votes = result.scores.votes;
  if (votes.empty()) return;
  const auto is_right = [&](const ImageVote& vote) { return vote.predicted == vote.actual; };
  std::ranges::stable_sort(votes, {},
                           [&](const auto& vote) { return std::pair(is_right(vote), vote.share); });
  page.heading("Whole images, by the vote of their tiles");
  page.paragraph(
      markup("Each image takes the class that most of its tiles were given. That is "
             "right for {} of {}. Wrong votes come first, then the closest; votes.csv has all.",
             with_commas(std::ranges::count_if(votes, is_right)),
             counted(votes.size(), result.scores.repeats.size() > 1 ? "vote" : "test image")));
  PageTable table({"Image", "True class", "Vote", "Tiles", "Agreeing"}, 3);
  for (const ImageVote& vote : votes | std::views::take(most_votes)) {
    const RowName name = evidence.name(vote.row);
    table.add({shortened(name.path, 24), shortened(name.label, 16), vote_cell(result, vote),
               with_commas(vote.tiles), share_bar(vote.share, 0)});
  }
  page.add(table.draw(8));
}

}  // namespace chromatex
