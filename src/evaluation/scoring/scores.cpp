#include "evaluation/scoring/scores.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <ranges>

#include "core/error.hpp"
#include "core/renumber.hpp"
#include "evaluation/scoring/probability_scores.hpp"

namespace chromatex {
namespace {

/// The mean of `value` over a range, or NaN if that is empty.
double mean_over(auto&& range, auto value) {
  double sum = 0;
  double count = 0;
  for (const auto& item : range) {
    sum += std::invoke(value, item);
    ++count;
  }
  return sum / count;
}

/// The commonest prediction. The row that is closest to a training row breaks a tie.
ImageVote vote_among(auto&& rows) {
  std::map<int, int> counts;
  for (const Prediction& row : rows) ++counts[row.predicted];
  const Prediction& winner = *std::ranges::min_element(rows, {}, [&](const Prediction& row) {
    return std::pair(-counts[row.predicted], row.distance);
  });
  const Prediction& first = rows[0];
  return {first.row,
          winner.predicted,
          static_cast<double>(counts[winner.predicted]) / rows.size(),
          rows.size(),
          -1,
          first.repeat};
}

double accuracy_of(auto&& votes) {
  return mean_over(votes, [](const ImageVote& vote) { return vote.predicted == vote.actual; });
}

/// The number of independent rows whose plain mean would vary as much as the balanced rate.
double balanced_trials(const Scores& scores) {
  auto tested = scores.by_class | std::views::filter(&ClassResult::test);
  return std::ranges::distance(tested) /
         mean_over(tested, [](const ClassResult& entry) { return 1.0 / entry.test; });
}

/// A class's entries in the confusion matrix: its row's sum, its column's sum, and its diagonal.
struct ClassCounts {
  double actual = 0;
  double predicted = 0;
  double hits = 0;
};
using Counts = std::span<const ClassCounts>;

double balanced_rate(Counts counts) {
  return mean_over(counts | std::views::filter([](const ClassCounts& c) { return c.actual > 0; }),
                   [](const ClassCounts& c) { return c.hits / c.actual; });
}

double class_f1(const ClassCounts& c) { return 2 * c.hits / (c.actual + c.predicted); }

double mean_f1(Counts counts) {
  return mean_over(
      counts | std::views::filter([](const ClassCounts& c) { return c.actual + c.predicted > 0; }),
      class_f1);
}

/// The accuracy, and the accuracy that the same predictions would have in a random order.
std::pair<double, double> agreement(Counts counts) {
  double rows = 0, hits = 0, chance = 0;
  for (const ClassCounts& c : counts) {
    rows += c.actual;
    hits += c.hits;
    chance += c.actual * c.predicted;
  }
  return {hits / rows, chance / (rows * rows)};
}

double cohens_kappa(Counts counts) {
  const auto [accuracy, chance] = agreement(counts);
  return (accuracy - chance) / (1 - chance);
}

/// Scores what both tasks share. A prediction counts as a query with one result.
class Scorer {
 public:
  /// `predictions` is empty in retrieval.
  Scorer(const LabelledRows& rows, std::span<const QueryResult> results, size_t depth,
         std::span<const Prediction> predictions)
      : rows_(rows), results_(results), predictions_(predictions) {
    const auto tested =
        results | std::views::transform(&QueryResult::row) | std::ranges::to<Indices>();
    groups_ = renumber(pick(rows.groups, tested));
    // Testing a row again adds no independent trial.
    trials_ =
        static_cast<double>(depth) * (static_cast<double>(distinct(tested).size()) / tested.size());
    add_classes();
    add_groups();
    add_rate();
    add_baselines();
    add_resampled_scores();
    if (!predictions.empty()) add_confusion_and_votes();
  }

  Scores scores;

 private:
  int label_of(size_t k) const { return rows_.labels[results_[k].row]; }

  void add_classes() {
    for (const std::string& name : rows_.classes) scores.by_class.push_back({name});
    for (int row : rows_.train) ++scores.by_class[rows_.labels[row]].train;
    for (const QueryResult& result : results_) {
      ClassResult& entry = scores.by_class[rows_.labels[result.row]];
      ++entry.test;
      entry.rate += result.precision;
      entry.recall += result.recall;
      entry.map += result.average_precision;
    }
    auto tested = scores.by_class | std::views::filter(&ClassResult::test);
    for (ClassResult& entry : tested) {
      for (double* sum : {&entry.rate, &entry.recall, &entry.map}) *sum /= entry.test;
    }
    const auto [fewest, most] =
        std::ranges::minmax(tested | std::views::transform(&ClassResult::test));
    scores.unbalanced = most >= 2 * fewest;
    scores.balanced = {mean_over(tested, &ClassResult::rate)};
  }

  void add_groups() {
    const double classes = std::ranges::count_if(scores.by_class, &ClassResult::test);
    scores.by_group.resize(groups_.originals.size());
    for (const auto [k, result] : std::views::enumerate(results_)) {
      GroupResult& group = scores.by_group[groups_.numbers[k]];
      if (group.rows == 0) group = {rows_.groups[result.row], result.row, 0, 0, 0, 0, label_of(k)};
      if (group.label != label_of(k)) group.label = -1;
      const double weight = 1 / (classes * scores.by_class[label_of(k)].test);
      ++group.rows;
      group.rate += result.precision;
      group.weight += weight;
      group.weighted += weight * result.precision;
    }
    for (GroupResult& group : scores.by_group) group.rate /= group.rows;
  }

  /// The rate of the rows of one class, or of all.
  std::optional<Estimate> rate_of(std::optional<int> label) const {
    std::vector<double> rates;
    Indices groups;
    for (const auto [k, result] : std::views::enumerate(results_)) {
      if (label && label_of(k) != label) continue;
      rates.push_back(result.precision);
      groups.push_back(groups_.numbers[k]);
    }
    if (rates.empty()) return std::nullopt;
    return Estimate{mean_over(rates, std::identity()),
                    interval_over_groups(rates, groups, trials_)};
  }

  void add_rate() {
    const Estimate overall = *rate_of(std::nullopt);
    scores.rate = overall.value;
    scores.interval = overall.interval;
    const auto same_repeat = [](const auto& a, const auto& b) { return a.repeat == b.repeat; };
    for (const auto repeat : results_ | std::views::chunk_by(same_repeat)) {
      scores.repeats.push_back(mean_over(repeat, &QueryResult::precision));
    }
    if (predictions_.empty() || rows_.classes.size() != 2) return;
    const auto size = [&](int label) {
      return std::pair(scores.by_class[label].train, scores.by_class[label].test);
    };
    const bool first =
        rows_.positive.empty() ? size(0) < size(1) : rows_.positive == rows_.classes[0];
    scores.positive = first ? 0 : 1;
    scores.sensitivity = rate_of(scores.positive);
    scores.specificity = rate_of(1 - *scores.positive);
  }

  void add_baselines() {
    const auto commonest = std::ranges::max_element(scores.by_class, {}, &ClassResult::train);
    scores.commonest = static_cast<int>(commonest - scores.by_class.begin());
    const auto baseline = [&](const ClassResult& entry) -> double {
      if (predictions_.empty()) return static_cast<double>(entry.train) / rows_.train.size();
      return &entry == &*commonest;
    };
    scores.baseline = mean_over(results_, [&](const QueryResult& result) {
      return baseline(scores.by_class[rows_.labels[result.row]]);
    });
    scores.balanced_baseline =
        mean_over(scores.by_class | std::views::filter(&ClassResult::test), baseline);
  }

  void add_resampled_scores() {
    // The tables below have a cell for each block and class, so many classes get fewer blocks.
    const size_t classes = rows_.classes.size();
    const auto weights = scores.by_group | std::views::transform(&GroupResult::weight) |
                         std::ranges::to<std::vector>();
    const Jackknife jackknife(weights, trials_ * balanced_trials(scores),
                              std::clamp<size_t>(1'000'000 / classes, 50, 1000), rows_.seed);
    Indices blocks;
    std::vector<ClassCounts> all(classes);
    Matrix<ClassCounts> others(jackknife.blocks(), classes);  // the counts without each block
    for (const auto [k, result] : std::views::enumerate(results_)) {
      blocks.push_back(jackknife.block_of(groups_.numbers[k]));
      for (const std::span<ClassCounts> counts : {std::span(all), others.row(blocks.back())}) {
        ++counts[label_of(k)].actual;
        counts[label_of(k)].hits += result.precision;
        if (!predictions_.empty()) ++counts[predictions_[k].predicted].predicted;
      }
    }
    for (const auto [cell, own] : std::views::enumerate(others.values())) {
      const ClassCounts& total = all[cell % classes];
      own = {total.actual - own.actual, total.predicted - own.predicted, total.hits - own.hits};
    }
    const auto estimate = [&](double (*score)(Counts), double floor) {
      std::vector<double> left_out;
      for (size_t block = 0; block < others.rows(); ++block)
        left_out.push_back(score(others.row(block)));
      return jackknife.rate(score(all), left_out, floor);
    };
    scores.balanced = estimate(balanced_rate, 0);
    if (predictions_.empty()) return;
    scores.f1 = estimate(mean_f1, 0);
    const double chance = agreement(all).second;
    if (chance < 1) scores.kappa = estimate(cohens_kappa, -chance / (1 - chance));
    if (scores.kappa && scores.kappa->interval)
      scores.kappa->interval->low = std::max(scores.kappa->interval->low, -1.0);
    for (const auto& [entry, counts] : std::views::zip(scores.by_class, all)) {
      if (counts.predicted > 0) entry.precision = counts.hits / counts.predicted;
      if (counts.predicted + counts.actual > 0) entry.f1 = class_f1(counts);
    }
    if (predictions_[0].probabilities.empty()) return;
    add_probability_scores(rows_.labels, predictions_, jackknife, blocks, scores);
  }

  void add_confusion_and_votes() {
    std::map<std::pair<int, int>, size_t> cells;
    std::vector<std::vector<std::reference_wrapper<const Prediction>>> members(
        scores.by_group.size());
    for (const auto [k, prediction] : std::views::enumerate(predictions_)) {
      ++cells[{label_of(k), prediction.predicted}];
      members[groups_.numbers[k]].emplace_back(prediction);
    }
    for (const auto& [cell, count] : cells)
      scores.confusion.push_back({cell.first, cell.second, count});
    scores.unfamiliar = mean_over(predictions_, &Prediction::unfamiliar);

    std::vector<ImageVote> votes;
    for (const auto& [group, voters] : std::views::zip(scores.by_group, members)) {
      if (group.label < 0) continue;
      group.vote = vote_among(voters);
      group.vote->actual = group.label;
      votes.push_back(*group.vote);
    }
    if (!votes.empty()) scores.group_rate = accuracy_of(votes);

    if (rows_.images.empty()) return;
    const auto same_image = [&](const Prediction& a, const Prediction& b) {
      return rows_.images[a.row] == rows_.images[b.row] && a.repeat == b.repeat;
    };
    for (const auto tiles : predictions_ | std::views::chunk_by(same_image)) {
      // The tiles of an annotated image have several classes, and no one vote is right for it.
      const auto label = [&](const Prediction& tile) { return rows_.labels[tile.row]; };
      if (std::ranges::count(tiles, label(tiles[0]), label) < std::ssize(tiles)) continue;
      scores.votes.emplace_back(vote_among(tiles)).actual = label(tiles[0]);
    }
    if (!scores.votes.empty()) scores.image_rate = accuracy_of(scores.votes);
  }

  const LabelledRows& rows_;
  std::span<const QueryResult> results_;
  std::span<const Prediction> predictions_;
  Renumbered groups_;  // of the results
  double trials_ = 1;  // the most that one result counts for
};

}  // namespace

void check_positive_class(std::string_view name, std::span<const std::string> classes) {
  if (name.empty()) return;
  if (classes.size() != 2)
    refuse("--positive needs two classes, and the data has {}", classes.size());
  if (!std::ranges::contains(classes, name)) {
    refuse("--positive: '{}' is not a class; the classes are '{}' and '{}'", name, classes[0],
           classes[1]);
  }
}

Scores score_predictions(const LabelledRows& rows, std::span<const Prediction> predictions) {
  std::vector<QueryResult> hits;
  for (const Prediction& prediction : predictions) {
    const bool hit = prediction.predicted == rows.labels[prediction.row];
    hits.push_back(
        {.row = prediction.row, .precision = hit ? 1.0 : 0.0, .repeat = prediction.repeat});
  }
  return Scorer(rows, hits, 1, predictions).scores;
}

Scores score_queries(const LabelledRows& rows, std::span<const QueryResult> queries, size_t depth,
                     const PrecisionAtRecall& curve_sum) {
  Scores scores = Scorer(rows, queries, depth, {}).scores;
  scores.recall = mean_over(queries, &QueryResult::recall);
  scores.map = mean_over(queries, &QueryResult::average_precision);
  scores.precision_at_recall = curve_sum;
  for (double& precision : scores.precision_at_recall) precision /= queries.size();
  return scores;
}

Estimate difference_of(const Scores& scores, const Scores& reference) {
  const double difference = scores.headline().value - reference.headline().value;
  double rows = 0;
  for (const GroupResult& group : scores.by_group) rows += group.rows;
  std::vector<double> weights, left_out;
  for (const auto& [own, other] : std::views::zip(scores.by_group, reference.by_group)) {
    const double weight = weights.emplace_back(scores.unbalanced ? own.weight : own.rows / rows);
    const double part =
        scores.unbalanced ? own.weighted - other.weighted : weight * (own.rate - other.rate);
    left_out.push_back((difference - part) / (1 - weight));
  }
  const double trials =
      (scores.unbalanced ? balanced_trials(scores) : rows) / scores.repeats.size();
  return Jackknife(weights, trials, weights.size(), 0).symmetric(difference, left_out, -1);
}

}  // namespace chromatex
