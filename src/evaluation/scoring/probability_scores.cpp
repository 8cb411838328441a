#include "evaluation/scoring/probability_scores.hpp"

#include <hwy/contrib/sort/vqsort.h>

#include <bit>
#include <cmath>
#include <ranges>

#include "parallel/threads.hpp"

namespace chromatex {
namespace {

/// The test rows ranked by their probability of one class, highest first.
class ClassRanking {
 public:
  ClassRanking(int label, std::span<const int> labels, std::span<const Prediction> predictions,
               std::span<const int> blocks) {
    keys_.reserve(predictions.size());
    for (const auto& [prediction, block] : std::views::zip(predictions, blocks)) {
      // Floats that are not negative have the order of their bits.
      const auto bits = std::bit_cast<uint32_t>(std::max(0.0F, prediction.probabilities[label]));
      const bool member = labels[prediction.row] == label;
      keys_.push_back(uint64_t{bits} << 32 | static_cast<uint64_t>(block) << 1 | uint64_t{member});
      ++(member ? members_ : others_);
    }
    thread_local const hwy::Sorter sorter;
    sorter(keys_.data(), keys_.size(), hwy::SortDescending());
  }

  /// The share of pairs of a member and another row in which the member ranks higher, with ties
  /// counting half. `left_out` gets the same share without each block, or NaN if no pair is left.
  double auc(std::span<double> left_out) const {
    struct Block {
      double members = 0;  // so far
      double others = 0;
      double wins = 0;  // in the pairs that have a row in this block
    };
    std::vector<Block> blocks(left_out.size());
    double members = 0, others = 0, wins = 0;
    // Half of the tied rows count as being above a row, and the other half as below it.
    const auto pass_half = [&](std::span<const uint64_t> tied) {
      for (uint64_t key : tied) {
        Block& block = blocks[block_of(key)];
        (is_member(key) ? block.members : block.others) += 0.5;
        (is_member(key) ? members : others) += 0.5;
      }
    };
    for (const auto tied : keys_ | std::views::chunk_by(same_probability)) {
      pass_half(tied);
      for (uint64_t key : tied) {
        Block& block = blocks[block_of(key)];
        block.wins += is_member(key) ? others_ - others : members - block.members;
        if (!is_member(key)) wins += members;
      }
      pass_half(tied);
    }
    for (const auto& [block, auc] : std::views::zip(blocks, left_out)) {
      const double pairs = (members - block.members) * (others - block.others);
      auc = pairs > 0 ? (wins - block.wins) / pairs : NAN;
    }
    return wins / (members * others);
  }

  /// The precision at each member, averaged over the members.
  double average_precision() const {
    double sum = 0, recall = 0;
    for_each_threshold([&](const CurvePoint& point) {
      sum += point.precision * (point.recall - std::exchange(recall, point.recall));
    });
    return sum;
  }

  /// Leaves out the points that a figure could not tell from the one before.
  std::vector<CurvePoint> curve() const {
    std::vector<CurvePoint> points = {{0, 0, 1}};
    for_each_threshold([&](const CurvePoint& point) {
      const CurvePoint& last = points.back();
      const double step = point.false_positive_rate - last.false_positive_rate + point.recall -
                          last.recall + std::abs(point.precision - last.precision);
      if (step >= 0.002 || point.false_positive_rate + point.recall == 2) points.push_back(point);
    });
    points[0].precision = points[1].precision;  // With no row claimed, it has no value of its own.
    return points;
  }

 private:
  static bool same_probability(uint64_t a, uint64_t b) { return a >> 32 == b >> 32; }
  static bool is_member(uint64_t key) { return (key & 1) != 0; }
  static uint32_t block_of(uint64_t key) { return static_cast<uint32_t>(key) >> 1; }

  void for_each_threshold(auto visit) const {
    double members = 0, others = 0;
    for (const auto tied : keys_ | std::views::chunk_by(same_probability)) {
      for (uint64_t key : tied) ++(is_member(key) ? members : others);
      visit(CurvePoint{others / others_, members / members_, members / (members + others)});
    }
  }

  std::vector<uint64_t> keys_;  // the probability, the block, and whether the row is of the class
  double members_ = 0;
  double others_ = 0;
};

void add_ranking_scores(std::span<const int> labels, std::span<const Prediction> predictions,
                        const Jackknife& jackknife, std::span<const int> blocks, Scores& scores) {
  Indices tested = first_indices(scores.by_class.size());
  std::erase_if(tested, [&](int label) { return scores.by_class[label].test == 0; });
  if (tested.size() < 2) return;
  Matrix<double> left_out(scores.by_class.size(), jackknife.blocks());
  parallel_for(tested.size(), [&](size_t k) {
    const ClassRanking ranking(tested[k], labels, predictions, blocks);
    ClassResult& entry = scores.by_class[tested[k]];
    entry.auc = ranking.auc(left_out.row(tested[k]));
    entry.average_precision = ranking.average_precision();
  });
  // Of two classes, each ranking is the other's in reverse.
  if (scores.positive) tested = {*scores.positive};

  double sum = 0;
  for (int label : tested) sum += *scores.by_class[label].auc;
  std::vector<double> means(jackknife.blocks());
  for (const auto [block, mean] : std::views::enumerate(means)) {
    double classes = 0;
    for (int label : tested) {
      if (std::isnan(left_out(label, block))) continue;
      mean += left_out(label, block);
      ++classes;
    }
    mean /= classes;
  }
  scores.auc = jackknife.rate(sum / tested.size(), means);

  std::ranges::stable_sort(tested, {}, [&](int label) { return scores.by_class[label].auc; });
  for (int label : tested | std::views::take(most_curves)) {
    scores.curves.push_back({label, ClassRanking(label, labels, predictions, blocks).curve()});
  }
}

void add_calibration(std::span<const int> labels, std::span<const Prediction> predictions,
                     const Jackknife& jackknife, std::span<const int> blocks, Scores& scores) {
  constexpr int bins = 10;
  std::array<ReliabilityBin, bins> sums;
  Matrix<double> excess(jackknife.blocks(), bins);  // the sum of probabilities, less the hits
  std::vector<double> rows(jackknife.blocks());
  for (const auto& [prediction, block] : std::views::zip(predictions, blocks)) {
    const double probability = prediction.probabilities[prediction.predicted];
    const bool hit = prediction.predicted == labels[prediction.row];
    const int bin = std::clamp(static_cast<int>(std::ceil(probability * bins)) - 1, 0, bins - 1);
    ++sums[bin].rows;
    sums[bin].probability += probability;
    sums[bin].accuracy += hit;
    excess(block, bin) += probability - hit;
    ++rows[block];
  }
  const auto count = static_cast<double>(predictions.size());
  double error = 0;
  std::vector<double> left_out(jackknife.blocks());
  for (const auto [bin, sum] : std::views::enumerate(sums)) {
    if (sum.rows == 0) continue;
    scores.reliability.push_back({sum.probability / sum.rows, sum.accuracy / sum.rows, sum.rows});
    error += std::abs(sum.probability - sum.accuracy) / count;
    for (const auto [block, other] : std::views::enumerate(left_out)) {
      other +=
          std::abs(sum.probability - sum.accuracy - excess(block, bin)) / (count - rows[block]);
    }
  }
  scores.calibration_error = jackknife.symmetric(error, left_out, 0);
}

}  // namespace

void add_probability_scores(std::span<const int> labels, std::span<const Prediction> predictions,
                            const Jackknife& jackknife, std::span<const int> blocks,
                            Scores& scores) {
  add_ranking_scores(labels, predictions, jackknife, blocks, scores);
  add_calibration(labels, predictions, jackknife, blocks, scores);
}

}  // namespace chromatex
