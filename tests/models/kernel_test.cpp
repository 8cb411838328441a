#include <cmath>

#include "linalg/byte_points.hpp"
#include "linalg/cholesky.hpp"
#include "linalg/rows.hpp"
#include "models/kernel/discriminants.hpp"
#include "models/kernel/gaussian.hpp"
#include "models/predictor.hpp"
#include "parallel/step_store.hpp"
#include "support/fit.hpp"
#include "support/random_matrix.hpp"
#include "support/support.hpp"

namespace chromatex {
namespace {

struct Labelled {
  Matrix<float> values;
  Indices labels;
};

/// Normal rows, of which class k is moved by `gap` along column k.
Labelled blobs(const Indices& sizes, size_t columns, float gap, uint64_t seed) {
  Labelled rows;
  for (int k = 0; k < std::ssize(sizes); ++k) rows.labels.insert(rows.labels.end(), sizes[k], k);
  rows.values = normal_matrix<float>(rows.labels.size(), columns, seed);
  for (size_t row = 0; row < rows.labels.size(); ++row) rows.values(row, rows.labels[row]) += gap;
  return rows;
}

FitOptions with_landmarks(size_t count) { return {.settings = {{3e-5}}, .landmarks = count}; }

Matrix<float> scores_of(const FittedModel& model, const Matrix<float>& rows) {
  return model.embed(rows, 0)[0].scores;
}

int highest(std::span<const float> values) {
  return static_cast<int>(std::ranges::max_element(values) - values.begin());
}

TEST(BytePoints, DistancesAreExactOnEveryTarget) {
  RandomStream random(1, "bytes");
  for (size_t dimensions : {1, 7, 1030}) {
    Matrix<uint8_t> points(70, dimensions);
    Matrix<uint8_t> queries(11, dimensions);
    for (Matrix<uint8_t>* bytes : {&points, &queries}) {
      for (uint8_t& byte : bytes->values()) byte = static_cast<uint8_t>(1 + random.below(255));
    }
    // The extremes would saturate sums of 16 bits.
    std::ranges::fill(points.row(0), 1);
    std::ranges::fill(queries.row(0), 255);
    Matrix<double> expected(11, 70);
    for (size_t k = 0; k < expected.values().size(); ++k) {
      for (size_t c = 0; c < dimensions; ++c)
        expected.data()[k] += std::pow(queries(k / 70, c) - points(k % 70, c), 2);
    }
    BytePoints packed(70, dimensions);
    packed.assign(0, points);
    EXPECT_EQ(packed.rows(0, 70), points);
    on_every_simd_target([&] { EXPECT_EQ(packed.squared_distances(queries), expected); });
  }
}

TEST(Kernel, ValuesFollowTheFormulaWithTheSameBitsOnEveryTarget) {
  std::vector<double> squares = {0, 1e9};
  for (int k = 0; k < 301; ++k) squares.push_back(1e-3 * std::pow(1.05, k));
  std::vector<double> first = squares;
  apply_gaussian_kernel(first);
  for (size_t k = 0; k < squares.size(); ++k)
    EXPECT_NEAR(first[k], 2 * std::exp(-0.075 * squares[k]), 1e-6);
  on_every_simd_target([&] {
    std::vector<double> values = squares;
    apply_gaussian_kernel(values);
    EXPECT_EQ(values, first);
  });
}

// With m the class means of the kernel values k, less their mean, and A = S + shrinkage G, a row's
// score is m A^-1 (k - centre) - m A^-1 m / 2, over the mean of m A^-1 m.
TEST(Kernel, ScoresMatchPlainDiscriminantAnalysis) {
  const Indices sizes = {300, 400, 200};
  const auto [values, labels] = blobs(sizes, 6, 2, 1);
  const TrainingRows train = training_rows(values, labels);
  Progress silent;
  const Context context{Communicator::solo(), silent};
  const Indices positions = spread_evenly(900, 20);
  const Landmarks landmarks(context, train, positions, {6});
  const Matrix<double> k =
      kernel_values(landmarks.weighted_sum(landmarks.distances_from(values), {}));
  const double shrinkage = 0.01;

  Matrix<double> means(3, 20);
  std::vector<double> centre(20);
  for (size_t row = 0; row < 900; ++row) {
    const int size = sizes[labels[row]];
    for (size_t i = 0; i < 20; ++i) {
      means(labels[row], i) += k(row, i) / size;
      centre[i] += k(row, i) / size / 3;
    }
  }
  Matrix<double> system(20, 20);
  for (size_t i = 0; i < 20; ++i) {
    for (size_t j = 0; j < 20; ++j) {
      system(i, j) = shrinkage * k(positions[i], j);
      for (size_t row = 0; row < 900; ++row) {
        system(i, j) += (k(row, i) - means(labels[row], i)) * (k(row, j) - means(labels[row], j)) /
                        (3 * sizes[labels[row]]);
      }
    }
  }
  for (size_t at = 0; at < 60; ++at) means.data()[at] -= centre[at % 20];
  const Matrix<double> axes = solve_ridged(system, shrinkage * 1e-4, means);
  double spread = 0;
  for (size_t at = 0; at < 60; ++at) spread += means.data()[at] * axes.data()[at] / 3;

  const Hyperparameters setting{shrinkage};
  const auto [coefficients, intercepts] =
      fit_kernel_discriminants(context, train, landmarks, positions, {&setting, 1})[0];
  for (size_t row = 0; row < 900; row += 37) {
    for (size_t c = 0; c < 3; ++c) {
      double expected = 0;
      double found = intercepts[c];
      for (size_t i = 0; i < 20; ++i) {
        expected += axes(c, i) * (k(row, i) - centre[i] - means(c, i) / 2) / spread;
        found += coefficients(c, i) * k(row, i);
      }
      EXPECT_NEAR(found, expected, 2e-3);
    }
  }
}

TEST(Kernel, SeparatesClassesThatNoLineDoes) {
  const auto quadrants = [](uint64_t seed) {
    Labelled rows{normal_matrix<float>(400, 2, seed), {}};
    for (size_t row = 0; row < 400; ++row)
      rows.labels.push_back(rows.values(row, 0) * rows.values(row, 1) > 0);
    return rows;
  };
  const Labelled train = quadrants(1);
  const Labelled test = quadrants(2);
  const auto scores =
      scores_of(*fit_on("kernel", train.values, train.labels, with_landmarks(100)), test.values);
  int hits = 0;
  for (size_t row = 0; row < 400; ++row) hits += highest(scores.row(row)) == test.labels[row];
  EXPECT_GT(hits, 360);
}

// At this gap the best possible recall of each class is 86%.
TEST(Kernel, AClassTwentyTimesRarerKeepsItsRecall) {
  const Labelled train = blobs({2000, 100}, 4, 1.5, 1);
  const Labelled held = blobs({1000, 50}, 4, 1.5, 2);
  const Labelled test = blobs({1000, 1000}, 4, 1.5, 3);
  const auto model =
      fit_on("kernel", train.values, train.labels, {.settings = {{3e-2}}, .landmarks = 128});
  const Calibration calibration = Calibration::fit(scores_of(*model, held.values), held.labels);
  const Matrix<float> scores = scores_of(*model, test.values);
  std::array<int, 2> hits{};
  for (size_t row = 0; row < 2000; ++row) {
    hits[test.labels[row]] +=
        highest(calibration.probabilities(scores.row(row))) == test.labels[row];
  }
  EXPECT_THAT(hits, testing::Each(testing::Gt(780)));
}

TEST(Kernel, ItsFileStopsGrowingWithTheRowsAndGivesTheSameBits) {
  std::vector<size_t> sizes;
  for (int rows : {100, 1000}) {
    const auto [values, labels] = blobs({rows, rows}, 5, 2, 1);
    const auto model = fit_on("kernel", values, labels, with_landmarks(64));
    const Parameters saved = model->save();
    EXPECT_EQ(scores_of(*find_estimator("kernel").load(saved, 5), values),
              scores_of(*model, values));
    EXPECT_FALSE(refusal([&] { find_estimator("kernel").load(saved, 6); }).empty());
    sizes.push_back(saved.bytes.at("landmarks0").values().size());
    for (const auto& [name, numbers] : saved.numbers) sizes.back() += numbers.size();
  }
  EXPECT_EQ(sizes[0], sizes[1]);
}

// Labels are drawn from softmax(3 scores), so the fit must find that slope.
TEST(Calibration, FindsTheSlopeThatMadeTheLabels) {
  const auto scores = normal_matrix<float>(6000, 3, 1);
  RandomStream random(1, "labels");
  Indices labels;
  for (size_t row = 0; row < scores.rows(); ++row) {
    const std::vector<float> p = Calibration{.slope = 3}.probabilities(scores.row(row));
    const double draw = random.uniform();
    labels.push_back(int(draw > p[0]) + int(draw > p[0] + p[1]));
  }
  const Calibration found = Calibration::fit(scores, labels);
  EXPECT_NEAR(found.slope, 3, 0.2);
  EXPECT_THAT(found.offsets, testing::Each(testing::DoubleNear(0, 0.1)));
}

TEST(Calibration, ScoresThatTellNothingGiveEvenProbabilities) {
  const auto scores = normal_matrix<float>(2000, 2, 2);
  Indices labels(2000);
  std::fill_n(labels.begin(), 400, 1);
  EXPECT_THAT(Calibration::fit(scores, labels).probabilities(std::vector{1.0F, -1.0F}),
              testing::Each(testing::FloatNear(0.5, 0.06)));
}

TEST(FitOnRanks, EveryModelHasTheBitsOfOneRank) {
  const auto [values, labels] = blobs({700, 900, 333}, 12, 2, 4);
  const TrainingRows train = training_rows(values, labels);
  for (const char* name : {"kernel", "lda", "pca"}) {
    const FitOptions options{.settings = {{0.01}}, .retrieval = true, .landmarks = 50};
    const Parameters shared = fit_on(name, train, options, Communicator::world())->save();
    const Parameters alone = fit_on(name, train, options)->save();
    EXPECT_TRUE(shared.numbers == alone.numbers && shared.bytes == alone.bytes) << name;
  }
}

class StepsInMemory final : public StepStore {
 public:
  std::optional<Record> find(const Fingerprint& key) override {
    return records_.contains(key) ? std::optional(records_.at(key)) : std::nullopt;
  }
  void put(const Fingerprint& key, Record record) override { records_[key] = std::move(record); }
  void erase(const Fingerprint& key) override { records_.erase(key); }
  bool due() const override { return false; }
  void save_if_due() override {}

 private:
  std::map<Fingerprint, Record> records_;
};

TEST(Fit, AStoppedFitGoesOnFromItsSums) {
  const Labelled rows = blobs({9000, 9000}, 4, 2, 5);
  for (const char* name : {"kernel", "lda"}) {
    StepsInMemory store;
    TrainingRows train = training_rows(rows.values, rows.labels);
    std::optional<StopSignal> stop;
    size_t read = 0;
    size_t stop_after = SIZE_MAX;
    train.read = [&, plain = train.read](std::span<const int> positions) {
      read += positions.size();
      if (read > stop_after) stop->request();
      return plain(positions);
    };
    const auto fit = [&](const char* step) {
      read = 0;
      const StopScope scope(&stop.emplace());
      Progress silent;
      PartialResults partial(&store, Fingerprint::of(step));
      const Context context{
          .comm = Communicator::solo(), .progress = silent, .partial_results = &partial};
      return find_estimator(name).fit(context, train, with_landmarks(32))->save().numbers;
    };
    const Record unbroken = fit("unbroken");
    const size_t whole = read;
    stop_after = whole - 4000;
    EXPECT_THROW(fit("broken"), Error) << name;
    stop_after = SIZE_MAX;
    EXPECT_TRUE(fit("broken") == unbroken) << name;
    EXPECT_LE(read, whole - 8000) << name;
  }
}

}  // namespace
}  // namespace chromatex
