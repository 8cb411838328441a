#include <algorithm>
#include <format>
#include <tuple>

#include "report/sections.hpp"

namespace chromatex {
namespace {

constexpr size_t most_segmented = 6;

void add_segments(Page& page, const Thumbnails& album) {
  const Markup pairs = album.segment_pairs();
  if (pairs.empty()) return;
  page.heading("Segments");
  page.paragraph(
      "The neutrosophic features describe each segment of an image. Segments are numbered from the "
      "darkest, in purple, to the brightest, in yellow.");
  page.add(markup(R"(<div class="pairs">{}</div>)", pairs));
}

// One of each confusion, commonest first, before a second of any.
std::vector<const Prediction*> varied_mistakes(const Subject& subject) {
  std::map<std::pair<std::string, int>, std::vector<const Prediction*>> confusions;
  for (const Prediction& prediction : subject.evidence.predictions) {
    std::string label = subject.evidence.name(prediction.row).label;
    if (label == subject.result.classes[prediction.predicted]) continue;
    confusions[{std::move(label), prediction.predicted}].push_back(&prediction);
  }
  std::vector<std::tuple<size_t, int64_t, const Prediction*>> ranked;
  for (const auto& [classes, members] : confusions) {
    for (size_t turn = 0; turn < members.size(); ++turn) {
      ranked.emplace_back(turn, -int64_t(members.size()), members[turn]);
    }
  }
  std::sort(ranked.begin(), ranked.end());
  std::vector<const Prediction*> mistakes;
  mistakes.reserve(ranked.size());
  for (const auto& entry : ranked) mistakes.push_back(std::get<2>(entry));
  return mistakes;
}

Markup mistake_pair(const Subject& subject, const Thumbnails& album, const Prediction& mistake) {
  const auto label = [&](int row) { return shortened(subject.evidence.name(row).label, 16); };
  return markup(
      R"(<div class="pair">{}{}</div>)",
      album.card(mistake.row, markup("<b>{}</b><br>taken for<br>{}{}{}", label(mistake.row),
                                     shortened(subject.result.classes[mistake.predicted], 16),
                                     mistake.unfamiliar ? ", and flagged as unfamiliar" : "",
                                     album.file_name(mistake.row))),
      album.card(mistake.nearest,
                 markup("<b>{}</b><br>nearest in<br>training{}", label(mistake.nearest),
                        album.file_name(mistake.nearest))));
}

// The queries to show, and how.
struct QuerySheet {
  std::vector<const QueryExample*> queries;
  size_t most_results = 0;
  bool with_details = false;  // each result's file and distance

  std::span<const Neighbour> shown(const QueryExample& query) const {
    return std::span(query.results).first(std::min(query.results.size(), most_results));
  }

  std::vector<int> rows() const {
    std::vector<int> all;
    for (const QueryExample* query : queries) {
      all.push_back(query->row);
      for (const Neighbour& result : shown(*query)) all.push_back(result.row);
    }
    return all;
  }
};

Markup query_block(const Evidence& evidence, const Thumbnails& album, const QuerySheet& sheet,
                   const QueryExample& query) {
  const std::string label = evidence.name(query.row).label;
  Markup cards;
  size_t rank = 0, hits = 0;
  for (const Neighbour& result : sheet.shown(query)) {
    const std::string found = evidence.name(result.row).label;
    const bool judged = !label.empty() && !found.empty(), hit = judged && found == label;
    hits += hit;
    Markup caption = markup("{}{}<br>{}", ++rank,
                            !judged ? ""
                            : hit   ? " ✓"
                                    : " ✗",
                            hit ? "" : shortened(found, 12));
    if (sheet.with_details) {
      caption += album.file_name(result.row);
      caption += markup("<small>distance {:.3g}</small>", result.distance);
    }
    cards += album.card(result.row, caption, !judged ? "" : hit ? "hit" : "miss");
  }
  const Markup caption = label.empty() ? markup("<b>Query</b>")
                                       : markup("<b>Query: {}</b><br>{} of {} right",
                                                shortened(label, 16), hits, rank);
  return markup("<div class=\"query\">{}<div class=\"cards\">{}</div></div>\n",
                album.card(query.row, markup("{}{}", caption, album.file_name(query.row))), cards);
}

void add_queries(Page& page, const Evidence& evidence, const Thumbnails& album,
                 const QuerySheet& sheet, const Markup& remarks) {
  bool labelled = false, cut = false;
  for (const QueryExample* query : sheet.queries) {
    labelled |= !evidence.name(query->row).label.empty();
    cut |= query->results.size() > sheet.most_results;
  }
  page.paragraph(markup(
      "Each query with its {}results, nearest first.{}{}",
      cut ? std::format("first {} ", sheet.most_results) : "",
      labelled ? " ✓ marks a result of the query's class; ✗ marks one of another." : "", remarks));
  for (const QueryExample* query : sheet.queries) {
    page.add(query_block(evidence, album, sheet, *query));
  }
}

}  // namespace

void add_mistakes(Page& page, const Subject& subject) {
  constexpr size_t most_mistakes = 12;
  const Evidence& evidence = subject.evidence;
  std::vector<const Prediction*> mistakes = varied_mistakes(subject);
  const size_t all = mistakes.size();
  mistakes.resize(std::min(all, most_mistakes));
  std::vector<int> rows, segmented;
  for (const Prediction* mistake : mistakes)
    rows.insert(rows.end(), {mistake->row, mistake->nearest});
  for (size_t i : spread_evenly(evidence.predictions.size(), most_segmented)) {
    segmented.push_back(evidence.predictions[i].row);
  }
  const Thumbnails album(evidence, rows, segmented);
  if (all > 0) {
    page.heading("The mistakes");
    Markup words = markup(
        "Each pair is a test {0} that was given the wrong class and, to its "
        "right, the training {0} nearest to it.",
        subject.unit());
    if (subject.result.runs[subject.result.chosen].neighbours > 1) {
      words += " Several neighbours vote, so the nearest may have been outvoted.";
    }
    if (mistakes.size() < all) {
      words += markup(
          " These are {} of the {}, from the commonest confusions; predictions.csv has "
          "all.",
          mistakes.size(), with_commas(all));
    }
    page.paragraph(words);
    Markup pairs;
    for (const Prediction* mistake : mistakes) pairs += mistake_pair(subject, album, *mistake);
    page.add(markup(R"(<div class="pairs">{}</div>)", pairs));
  }
  add_segments(page, album);
}

void add_example_queries(Page& page, const Subject& subject) {
  const Evidence& evidence = subject.evidence;
  if (evidence.examples.empty()) return;
  QuerySheet sheet{{}, 20, !evidence.picture};
  std::vector<int> segmented;
  // Worst first, so that a good index does not show only its successes.
  std::vector<std::pair<size_t, const QueryExample*>> by_hits;
  for (const QueryExample& query : evidence.examples) {
    const std::string label = evidence.name(query.row).label;
    const auto results = sheet.shown(query);
    by_hits.emplace_back(std::count_if(results.begin(), results.end(),
                                       [&](const Neighbour& result) {
                                         return evidence.name(result.row).label == label;
                                       }),
                         &query);
  }
  std::sort(by_hits.begin(), by_hits.end());
  for (size_t i : spread_evenly(by_hits.size(), most_segmented)) {
    sheet.queries.push_back(by_hits[i].second);
    segmented.push_back(by_hits[i].second->row);
  }
  const Thumbnails album(evidence, sheet.rows(), segmented);
  page.heading("Example queries");
  add_queries(
      page, evidence, album, sheet,
      markup(" The results come from the saved index, which holds every {}; the query itself is "
             "left out.{}",
             subject.unit(), subject.result.test > 0 ? " The weakest example comes first." : ""));
  add_segments(page, album);
}

std::string draw_contact_sheet(const Evidence& evidence) {
  constexpr size_t most_pictures = 600;
  QuerySheet sheet{{}, 100, true};
  size_t pictures = 0;
  for (const QueryExample& query : evidence.examples) {
    pictures += 1 + sheet.shown(query).size();
    if (pictures > most_pictures) break;
    sheet.queries.push_back(&query);
  }
  Page page("query results");
  if (sheet.queries.size() < evidence.examples.size()) {
    add_cautions(page,
                 {std::format("This page shows the first {} of {} queries.", sheet.queries.size(),
                              with_commas(evidence.examples.size()))},
                 {});
  }
  add_queries(page, evidence, Thumbnails(evidence, sheet.rows(), {}), sheet, {});
  return page.html();
}

}  // namespace chromatex
