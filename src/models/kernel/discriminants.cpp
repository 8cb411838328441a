#include "models/kernel/discriminants.hpp"

#include <algorithm>
#include <cmath>

#include "linalg/cholesky.hpp"
#include "linalg/moments.hpp"
#include "linalg/rows.hpp"
#include "models/kernel/gaussian.hpp"

namespace chromatex {
namespace {

/// A kernel value k, in 0..2, is summed as the whole number nearest to (k - 1) times this. Sums of
/// products then stay exact for 2^23 rows.
constexpr double steps_per_unit = 32768;

/// Added to the diagonal of the landmarks' kernel values, which equal landmarks make singular.
constexpr double jitter = 1e-4;

/// The rows whose kernel values are held at once.
constexpr size_t block_rows = 768;

/// The classes weigh the same in the covariance, or a rare one's scores would scatter widely. So a
/// class's kernel values are multiplied by the root of its rows' weight, whose mean is 1.
struct ClassScales {
  std::vector<double> sizes;
  std::vector<double> steps;  // for a kernel value of 1

  explicit ClassScales(const TrainingRows& train) : sizes(train.classes()) {
    for (int label : train.labels) ++sizes[label];
    for (double size : sizes)
      steps.push_back(steps_per_unit * std::sqrt(train.size() / (size * sizes.size())));
  }
};

/// What the fit needs to know of the rows, under one choice of family weights.
struct KernelSums {
  std::vector<double> weights;
  const ClassScales& classes;
  Matrix<double> class_sums;
  Matrix<double> products;
  /// The landmarks' own kernel values, row after row.
  std::vector<float> among_landmarks = {};
  bool are_moments = false;  // after to_moments()

  /// Takes a block of kernel values, and overwrites it.
  void add(Matrix<double>& values, std::span<const int> labels) {
    for (size_t row = 0; row < values.rows(); ++row) {
      double* __restrict sums = class_sums.row(labels[row]).data();
      const double steps = classes.steps[labels[row]];
      for (double& value : values.row(row)) *sums++ += value = nearest_whole((value - 1) * steps);
    }
    add_outer_products(values, products);
  }
};

/// Turns `sums.class_sums` into the class means, and `sums.products` into the within-class
/// covariance, both of k - 1.
void to_moments(KernelSums& sums, size_t rows) {
  const auto& [sizes, steps] = sums.classes;
  Matrix<double> means = sums.class_sums;
  for (size_t k = 0; k < sizes.size(); ++k) {
    for (double& value : means.row(k)) value /= sizes[k];
  }
  add_product(Operand(means).transposed(), Operand(sums.class_sums).transposed(),
              sums.products.data(), means.columns(), {.factor = -1, .lower = true});
  const double scale = 1 / (steps_per_unit * steps_per_unit * static_cast<double>(rows));
  for (double& value : sums.products.values()) value *= scale;
  for (size_t k = 0; k < sizes.size(); ++k) {
    for (double& value : means.row(k)) value /= steps[k];
  }
  sums.class_sums = std::move(means);
}

KernelDiscriminants solve(const KernelSums& moments, double shrinkage) {
  Matrix<double> means = moments.class_sums;
  const size_t classes = means.rows();
  const size_t size = means.columns();
  std::vector<double> centre(size);
  for (size_t k = 0; k < classes; ++k) {
    for (size_t i = 0; i < size; ++i) centre[i] += means(k, i) / classes;
  }
  for (size_t k = 0; k < classes; ++k) {
    for (size_t i = 0; i < size; ++i) means(k, i) -= centre[i];
  }
  Matrix<double> system(size, size);
  for (size_t i = 0; i < size; ++i) {
    for (size_t j = 0; j <= i; ++j) {
      system(i, j) = moments.products(i, j) + shrinkage * moments.among_landmarks[i * size + j];
    }
  }
  const Matrix<double> axes = solve_ridged(system, shrinkage * jitter, means);
  std::vector<double> lengths(classes);
  double mean_length = 0;
  for (size_t k = 0; k < classes; ++k) {
    for (size_t i = 0; i < size; ++i) lengths[k] += means(k, i) * axes(k, i);
    mean_length += lengths[k] / classes;
  }
  // Where the classes have the same mean, all scores are 0.
  const double scale = mean_length > 1e-12 ? 1 / mean_length : 0;
  KernelDiscriminants result{{classes, size}, {}};
  for (size_t k = 0; k < classes; ++k) {
    double intercept = -scale * lengths[k] / 2;
    for (size_t i = 0; i < size; ++i) {
      result.coefficients(k, i) = static_cast<float>(scale * axes(k, i));
      intercept -= result.coefficients(k, i) * (centre[i] + 1);
    }
    result.intercepts.push_back(static_cast<float>(intercept));
  }
  return result;
}

void gather_landmark_values(const Communicator& comm, const Landmarks& landmarks,
                            std::span<KernelSums> all_sums) {
  const Range own = comm.share(landmarks.size());
  comm.agree([&] {
    for (KernelSums& sums : all_sums) sums.among_landmarks.reserve(own.size() * landmarks.size());
    for (size_t first = own.begin; first < own.end; first += block_rows) {
      throw_if_stopped();
      const Landmarks::Distances distances =
          landmarks.distances_from_landmarks(first, std::min(own.end, first + block_rows));
      for (KernelSums& sums : all_sums) {
        const Matrix<double> values =
            kernel_values(landmarks.weighted_sum(distances, sums.weights));
        sums.among_landmarks.append_range(values.values());
      }
    }
  });
  if (comm.size() == 1) return;
  for (KernelSums& sums : all_sums) sums.among_landmarks = comm.all_gather(sums.among_landmarks);
}

/// The landmarks come first, since their kernel values are known, and then the other rows.
void sum_kernel_values(const Context& context, const TrainingRows& train,
                       const Landmarks& landmarks, const Indices& positions,
                       std::span<KernelSums> all_sums) {
  const size_t size = landmarks.size();
  Indices order = positions;
  std::ranges::set_difference(first_indices(train.size()), positions, std::back_inserter(order));
  const auto add = [&](Range range) {
    const size_t middle = std::clamp(size, range.begin, range.end);
    const auto known = std::span(order).subspan(range.begin, middle - range.begin);
    const auto others = std::span(order).subspan(middle, range.end - middle);
    Landmarks::Distances distances;
    if (!others.empty()) distances = landmarks.distances_from(train.read(others));
    for (KernelSums& sums : all_sums) {
      if (!known.empty()) {
        Matrix<double> values = as_matrix<double>(
            std::span(sums.among_landmarks).subspan(range.begin * size, known.size() * size),
            known.size());
        sums.add(values, pick(train.labels, known));
      }
      if (others.empty()) continue;
      Matrix<double> values = kernel_values(landmarks.weighted_sum(distances, sums.weights));
      sums.add(values, pick(train.labels, others));
    }
  };
  std::vector<WholeSum> wholes;
  for (KernelSums& sums : all_sums) {
    wholes.push_back({&sums.class_sums});
    wholes.push_back({&sums.products, true});
  }
  const size_t block = std::min(block_rows, rows_in_block(train.columns.size()));
  sum_over_rows(context, {"kernel sums", order.size(), block, 1, add}, wholes);
}

}  // namespace

Matrix<double> kernel_values(Matrix<double> squared_distances) {
  const std::span<double> values = squared_distances.values();
  parallel_runs(values.size(), 65536, [&](size_t begin, size_t end) {
    apply_gaussian_kernel(values.subspan(begin, end - begin));
  });
  return squared_distances;
}

std::vector<KernelDiscriminants> fit_kernel_discriminants(
    const Context& context, const TrainingRows& train, const Landmarks& landmarks,
    const Indices& positions, std::span<const Hyperparameters> settings) {
  const Communicator& comm = context.comm;
  const size_t size = landmarks.size();
  const ClassScales classes(train);
  std::vector<KernelSums> all_sums;
  const auto sums_for = [&](const Hyperparameters& setting) {
    return std::ranges::find(all_sums, setting.family_weights, &KernelSums::weights);
  };
  comm.agree([&] {
    for (const Hyperparameters& setting : settings) {
      if (sums_for(setting) != all_sums.end()) continue;
      all_sums.push_back({setting.family_weights, classes, {train.classes(), size}, {size, size}});
    }
  });
  gather_landmark_values(comm, landmarks, all_sums);
  sum_kernel_values(context, train, landmarks, positions, all_sums);
  return map_blocks(comm, settings.size(), 1, [&](Range one) {
    const Hyperparameters& setting = settings[one.begin];
    KernelSums& sums = *sums_for(setting);
    if (!std::exchange(sums.are_moments, true)) to_moments(sums, train.size());
    return std::vector{solve(sums, setting.shrinkage)};
  });
}

}  // namespace chromatex
