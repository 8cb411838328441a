#include <algorithm>
#include <ranges>
#include <tuple>

#include "report/sections/sections.hpp"
#include "report/thumbnails.hpp"

namespace chromatex {
namespace {

constexpr size_t most_examples = 6;

void add_segments(Page& page, const Thumbnails& thumbnails) {
  const Markup pairs = thumbnails.segment_pairs();
  if (pairs.empty()) return;
  page.heading("Segments");
  page.paragraph(
      "The neutrosophic features describe each segment of an image. Segments are numbered from the "
      "darkest, in purple, to the brightest, in yellow.");
  page.add(markup(R"(<div class="pairs">{}</div>)", pairs));
}

// The mistakes, ordered so that each confusion appears once before any appears twice.
std::vector<const Prediction*> varied_mistakes(const Result& result, const Evidence& evidence) {
  std::map<std::pair<std::string, int>, std::vector<const Prediction*>> confusions;
  for (const Prediction& prediction : evidence.predictions) {
    std::string label = evidence.name(prediction.row).label;
    if (label == result.classes[prediction.predicted]) continue;
    confusions[{std::move(label), prediction.predicted}].push_back(&prediction);
  }
  std::vector<std::tuple<size_t, int64_t, const Prediction*>> ranked;
  for (const auto& [classes, members] : confusions) {
    for (const auto [turn, member] : std::views::enumerate(members)) {
      ranked.emplace_back(turn, -std::ssize(members), member);
    }
  }
  std::ranges::sort(ranked);
  return ranked | std::views::elements<2> | std::ranges::to<std::vector>();
}

Markup mistake_pair(const Evidence& evidence, const Thumbnails& thumbnails,
                    const Prediction& mistake, const std::string& predicted) {
  const auto card = [&](int row, const Markup& words) {
    return thumbnails.card(row, markup("<b>{}</b><br>{}{}", shortened(evidence.name(row).label, 16),
                                       words, thumbnails.file_name(row)));
  };
  const Markup verdict = markup("taken for<br>{}{}", shortened(predicted, 16),
                                mistake.unfamiliar ? ", and flagged as unfamiliar" : "");
  return markup(R"(<div class="pair">{}{}</div>)", card(mistake.row, verdict),
                card(mistake.nearest, markup("nearest in<br>training")));
}

// A query and its results. `detailed` adds each result's file and distance.
Markup query_block(const Evidence& evidence, const Thumbnails& thumbnails,
                   const QueryExample& query, bool detailed) {
  const std::string label = evidence.name(query.row).label;
  Markup cards;
  size_t rank = 0, hits = 0;
  for (const auto& [distance, row] : query.results) {
    const std::string found = evidence.name(row).label;
    const bool judged = !label.empty() && !found.empty(), hit = judged && found == label;
    hits += hit;
    const char* mark = !judged ? "" : hit ? " ✓" : " ✗";
    Markup caption = markup("{}{}<br>{}", ++rank, mark, hit ? "" : shortened(found, 12));
    if (detailed)
      caption += markup("{}<small>distance {:.3g}</small>", thumbnails.file_name(row), distance);
    cards += thumbnails.card(row, caption, !judged ? "" : hit ? "hit" : "miss");
  }
  Markup caption = label.empty() ? markup("<b>Query</b>")
                                 : markup("<b>Query: {}</b><br>{} of {} right",
                                          shortened(label, 16), hits, rank);
  caption += thumbnails.file_name(query.row);
  return markup("<div class=\"query\">{}<div class=\"cards\">{}</div></div>\n",
                thumbnails.card(query.row, caption), cards);
}

void add_queries(Page& page, const Evidence& evidence, std::span<const QueryExample> queries,
                 bool detailed, const Markup& remarks) {
  Indices rows, query_rows;
  bool labelled = false;
  for (const QueryExample& query : queries) {
    labelled |= !evidence.name(query.row).label.empty();
    query_rows.push_back(query.row);
    for (const Neighbour& result : query.results) rows.push_back(result.row);
  }
  rows.append_range(query_rows);
  const Thumbnails thumbnails(evidence, rows, query_rows);
  page.paragraph(markup(
      "Each query with its first results, nearest first.{}{}",
      labelled ? " ✓ marks a result of the query's class; ✗ marks one of another." : "", remarks));
  for (const QueryExample& query : queries)
    page.add(query_block(evidence, thumbnails, query, detailed));
  add_segments(page, thumbnails);
}

}  // namespace

void add_mistakes(Page& page, const Result& result, const Evidence& evidence) {
  constexpr size_t most_mistakes = 12;
  const std::vector<const Prediction*> all = varied_mistakes(result, evidence);
  const auto shown = all | std::views::take(most_mistakes);
  Indices rows, segmented;
  for (const Prediction* mistake : shown) rows.insert(rows.end(), {mistake->row, mistake->nearest});
  for (int i : spread_evenly(evidence.predictions.size(), most_examples)) {
    segmented.push_back(evidence.predictions[i].row);
  }
  const Thumbnails thumbnails(evidence, rows, segmented);
  if (!all.empty()) {
    page.heading("The mistakes");
    page.paragraph(
        markup("Each pair is a test {0} that was given the wrong class, and the training {0} "
               "nearest to it, "
               "which may have been outvoted. These are {1} of the {2}; predictions.csv has all.",
               unit_of(result), shown.size(), with_commas(all.size())));
    Markup pairs;
    for (const Prediction* mistake : shown) {
      pairs += mistake_pair(evidence, thumbnails, *mistake, result.classes[mistake->predicted]);
    }
    page.add(markup(R"(<div class="pairs">{}</div>)", pairs));
  }
  add_segments(page, thumbnails);
}

void add_example_queries(Page& page, const Result& result, const Evidence& evidence) {
  if (evidence.examples.empty()) return;
  // The worst query comes first, so that a good index does not show only its successes.
  std::vector<QueryExample> queries = evidence.examples;
  std::ranges::stable_sort(queries, {}, [&](const QueryExample& query) {
    return std::ranges::count(
        query.results, evidence.name(query.row).label,
        [&](const Neighbour& found) { return evidence.name(found.row).label; });
  });
  page.heading("Example queries");
  add_queries(
      page, evidence, pick(queries, spread_evenly(queries.size(), most_examples)),
      !evidence.picture,
      markup(" The results come from the saved index, which holds every {}; the query itself is "
             "left out.{}",
             unit_of(result), result.test > 0 ? " The weakest example comes first." : ""));
}

std::string draw_contact_sheet(const Evidence& evidence) {
  constexpr size_t most_pictures = 600, most_results = 100;
  std::vector<QueryExample> queries;
  size_t pictures = 0;
  for (QueryExample query : evidence.examples) {
    query.results.resize(std::min(query.results.size(), most_results));
    pictures += 1 + query.results.size();
    if (pictures > most_pictures) break;
    queries.push_back(std::move(query));
  }
  Page page("query results");
  const Markup shortfall = markup(" This page shows the first {} of {} queries.", queries.size(),
                                  with_commas(evidence.examples.size()));
  add_queries(page, evidence, queries, true,
              queries.size() < evidence.examples.size() ? shortfall : "");
  return page.files().at("report.html");
}

}  // namespace chromatex
