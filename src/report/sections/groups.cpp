#include <ranges>

#include "report/figures/charts.hpp"
#include "report/sections/sections.hpp"
#include "report/tables.hpp"

namespace chromatex {

void add_groups(Page& page, const Result& result, const Evidence& evidence) {
  constexpr size_t most_groups = 100;
  if (!result.named_groups || result.test == 0) return;
  std::vector<GroupResult> groups = result.scores.by_group;
  std::ranges::stable_sort(groups, {}, [](const GroupResult& group) {
    return std::pair(group.rate, -double(group.rows));
  });
  const std::string rate = capitalised(rate_words(result.task, result.top));
  const bool votes = result.scores.group_rate.has_value();
  BarChart chart{{"Group", "group"}, {rate, rate_name(result.task), true, {1}}, {}};
  for (const GroupResult& group : groups)
    chart.bars.emplace_back(group_name(result, evidence, group), group.rate);

  std::vector<Markup> headings = {"Group", capitalised(unit_of(result)) + "s", rate};
  if (votes) headings.insert(headings.begin() + 1, "Vote");
  PageTable table(headings, votes ? 2 : 1);
  for (const GroupResult& group : groups | std::views::take(most_groups)) {
    std::vector<Markup> cells = {shortened(group_name(result, evidence, group), 16),
                                 with_commas(group.rows), percent(group.rate, 1)};
    if (votes) cells.insert(cells.begin() + 1, group.vote ? vote_cell(result, *group.vote) : "–");
    table.add(cells);
  }

  page.heading("Results by group");
  Markup words = markup("The {} range from {} to {}. The weakest come first; groups.csv has all.",
                        counted(groups.size(), "test group"), percent(groups.front().rate, 1),
                        percent(groups.back().rate, 1));
  if (votes) {
    const auto voted = [](const GroupResult& group) { return group.vote.has_value(); };
    words += markup(
        " A group with one label also votes for the class that most of its {}s were given, and {} "
        "of those {} are right.",
        unit_of(result), percent(result.scores.group_rate, 1),
        counted(std::ranges::count_if(groups, voted), "vote"));
  }
  page.paragraph(words);
  const Markup caption =
      markup("{} of each test group.{}", rate,
             groups.size() > most_bars ? markup(" The weakest {} are drawn.", most_bars) : "");
  page.add(side_by_side(page.figure("groups", draw_bars(chart), caption),
                        markup("<div>{}</div>", table.draw(15))));
}

}  // namespace chromatex
