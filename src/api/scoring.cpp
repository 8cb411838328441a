#include "api/scoring.hpp"

#include <algorithm>
#include <numeric>

#include "evaluation/rates.hpp"

namespace chromatex {
namespace {

double mean_of(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / values.size();
}

/// Scores of test rows, in the order of the trials.
struct RowScores {
  Indices rows;
  std::vector<double> rates;
  std::vector<double> recalls;
  std::vector<double> average_precisions;
};

void add_predictions(const SplitPlan& design, const Split& trial, const Run& run, RowScores& scored,
                     std::vector<Prediction>& predictions) {
  const std::optional<Familiarity>& familiarity = run.best().familiarity;
  for (size_t q = 0; q < trial.test.size(); ++q) {
    const auto field = [&](const char* name) { return run.tested.at(name).at(q); };
    const Prediction prediction{
        trial.test[q], static_cast<int>(field("predicted")),
        trial.train.at(static_cast<size_t>(field("nearest"))),
        static_cast<float>(field("distance")),
        familiarity && familiarity->exceeded_by(field("distance"), field("strange"))};
    predictions.push_back(prediction);
    scored.rates.push_back(prediction.predicted == design.labels[prediction.row]);
  }
}

void add_rankings(const SplitPlan& design, const Split& trial, const Run& run, size_t top,
                  RowScores& scored, Scores& scores) {
  std::vector<double> relevant(design.classes.size());
  for (int row : trial.train) ++relevant[design.labels[row]];
  for (size_t q = 0; q < trial.test.size(); ++q) {
    const double precision = run.tested.at("precision").at(q);
    const double hits = precision * static_cast<double>(std::min(top, trial.train.size()));
    scored.rates.push_back(precision);
    scored.recalls.push_back(hits / std::max(1.0, relevant[design.labels[trial.test[q]]]));
    scored.average_precisions.push_back(run.tested.at("average_precision").at(q));
  }
  for (size_t level = 0; level < scores.precision_at_recall.size(); ++level) {
    scores.precision_at_recall[level] += run.tested.at("curve").at(level);
  }
}

void add_classes(const SplitPlan& design, const RowScores& scored, Scores& scores) {
  for (const std::string& name : design.classes) scores.by_class.push_back({name});
  for (int row : design.splits.back().train) ++scores.by_class[design.labels[row]].train;
  for (size_t k = 0; k < scored.rows.size(); ++k) {
    ClassResult& entry = scores.by_class[design.labels[scored.rows[k]]];
    ++entry.test;
    entry.rate += scored.rates[k];
    if (scored.recalls.empty()) continue;
    entry.recall += scored.recalls[k];
    entry.map += scored.average_precisions[k];
  }
  std::vector<double> rates;
  for (ClassResult& entry : scores.by_class) {
    if (entry.test == 0) continue;
    for (double* sum : {&entry.rate, &entry.recall, &entry.map}) *sum /= entry.test;
    rates.push_back(entry.rate);
  }
  scores.balanced = mean_of(rates);
}

void add_confusion(const SplitPlan& design, const std::vector<Prediction>& predictions,
                   Scores& scores) {
  std::map<std::pair<int, int>, size_t> cells;
  std::vector<double> claimed(design.classes.size());
  for (const Prediction& prediction : predictions) {
    ++cells[{design.labels[prediction.row], prediction.predicted}];
    ++claimed[prediction.predicted];
  }
  for (const auto& [cell, count] : cells) {
    const auto [actual, predicted] = cell;
    scores.confusion.push_back({actual, predicted, count});
    std::optional<double>& precision = scores.by_class[predicted].precision;
    precision = actual == predicted ? count / claimed[actual] : precision.value_or(0);
  }
}

void add_votes(const RowPlan& row_plan, const SplitPlan& design, Evidence& evidence,
               Scores& scores) {
  std::map<int, std::vector<Prediction>> by_image;
  for (const Prediction& tile : evidence.predictions)
    by_image[row_plan.sample_of(tile.row)].push_back(tile);
  std::vector<double> hits;
  for (const auto& [sample, tiles] : by_image) {
    const ImageVote& vote = evidence.votes.emplace_back(vote_of_tiles(tiles));
    hits.push_back(vote.predicted == design.labels[vote.row]);
  }
  scores.images = hits.size();
  scores.image_rate = mean_of(hits);
}

}  // namespace

ImageVote vote_of_tiles(std::vector<Prediction> tiles) {
  const int first_row = tiles[0].row;
  std::stable_sort(tiles.begin(), tiles.end(), [](const Prediction& a, const Prediction& b) {
    return a.distance < b.distance;
  });
  Indices labels;
  for (const Prediction& tile : tiles) labels.push_back(tile.predicted);
  const int winner = majority(labels);
  const auto agreeing = static_cast<double>(std::count(labels.begin(), labels.end(), winner));
  return {first_row, winner, agreeing / tiles.size(), tiles.size()};
}

Scores score_runs(const RowPlan& row_plan, const SplitPlan& design, const StudyOptions& options,
                  std::span<const Run* const> runs, Evidence& evidence) {
  const bool retrieves = options.task == Task::retrieve;
  const size_t top = options.selection.top;
  Scores scores;
  RowScores scored;
  for (size_t t = 0; t < runs.size(); ++t) {
    const Split& trial = design.splits[t];
    if (trial.test.empty()) continue;
    scored.rows.insert(scored.rows.end(), trial.test.begin(), trial.test.end());
    if (retrieves) {
      add_rankings(design, trial, *runs[t], top, scored, scores);
    } else {
      add_predictions(design, trial, *runs[t], scored, evidence.predictions);
    }
  }
  scores.rate = mean_of(scored.rates);
  const size_t trials = retrieves ? std::min(top, design.splits[0].train.size()) : 1;
  scores.interval = interval_over_groups(scored.rates, pick(design.groups, scored.rows),
                                         static_cast<double>(trials));
  add_classes(design, scored, scores);
  if (retrieves) {
    scores.recall = mean_of(scored.recalls);
    scores.map = mean_of(scored.average_precisions);
    for (double& precision : scores.precision_at_recall) precision /= scored.rows.size();
    return scores;
  }
  std::sort(evidence.predictions.begin(), evidence.predictions.end(),
            [](const Prediction& a, const Prediction& b) { return a.row < b.row; });
  add_confusion(design, evidence.predictions, scores);
  if (row_plan.preparation().tile > 0) add_votes(row_plan, design, evidence, scores);
  return scores;
}

}  // namespace chromatex
