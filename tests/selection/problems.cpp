#include "selection/problems.hpp"

#include <format>

#include "models/feature_units.hpp"
#include "support/plain_blocks.hpp"

namespace chromatex {
namespace {

/// The scatter of the subset's columns about the means of the rows with equal `labels`.
Matrix<double> plain_scatter(const Matrix<float>& values, const Indices& subset,
                             const Indices& labels) {
  Matrix<double> scatter(subset.size(), subset.size());
  std::map<int, Indices> classes;
  for (int row : first_indices(labels.size())) classes[labels[row]].push_back(row);
  for (const auto& [label, members] : classes) {
    std::vector<double> means(subset.size());
    for (size_t a = 0; a < subset.size(); ++a) {
      for (int row : members) means[a] += values(row, subset[a]);
      means[a] /= static_cast<double>(members.size());
      for (size_t b = 0; b <= a; ++b) {
        for (int row : members) {
          scatter(a, b) +=
              (values(row, subset[a]) - means[a]) * (values(row, subset[b]) - means[b]);
        }
        scatter(b, a) = scatter(a, b);
      }
    }
  }
  return scatter;
}

/// Gauss-Jordan elimination: turns `right` into inverse(left) right, and returns ln |left|.
double solve_plainly(Matrix<double> left, Matrix<double>& right) {
  double log_determinant = 0;
  for (size_t pivot = 0; pivot < left.rows(); ++pivot) {
    const double diagonal = left(pivot, pivot);
    log_determinant += std::log(diagonal);
    for (size_t at = 0; at < left.rows(); ++at) {
      left(pivot, at) /= diagonal;
      right(pivot, at) /= diagonal;
    }
    for (size_t row = 0; row < left.rows(); ++row) {
      const double factor = row == pivot ? 0 : left(row, pivot);
      for (size_t at = 0; at < left.rows(); ++at) {
        left(row, at) -= factor * left(pivot, at);
        right(row, at) -= factor * right(pivot, at);
      }
    }
  }
  return log_determinant;
}

double plain_scatter_score(const TestProblem& problem, const Indices& subset, bool trace) {
  Matrix<double> total = plain_scatter(problem.values, subset, Indices(problem.labels.size()));
  const Matrix<double> ridged = [&] {
    Matrix<double> within = plain_scatter(problem.values, subset, problem.labels);
    for (size_t at = 0; at < subset.size(); ++at) within(at, at) += 1e-10 * total(at, at);
    return within;
  }();
  Matrix<double> ratio = ridged;
  double score = solve_plainly(total, ratio);
  if (!trace) return score - solve_plainly(ridged, total);
  score = 0;
  for (size_t at = 0; at < subset.size(); ++at) score += 1 - ratio(at, at);
  return score;
}

using PlainDistance = std::function<double(std::span<const float>, std::span<const float>)>;

PlainDistance plain_range(const Matrix<float>& values, const Indices& subset) {
  std::vector<double> ranges;
  for (int column : subset) {
    std::vector<double> sorted;
    for (size_t row = 0; row < values.rows(); ++row) sorted.push_back(values(row, column));
    ranges.push_back(std::ranges::max(sorted) - std::ranges::min(sorted));
  }
  return [=](std::span<const float> a, std::span<const float> b) {
    double sum = 0;
    for (size_t at = 0; at < subset.size(); ++at) {
      const double difference = (static_cast<double>(a[subset[at]]) - b[subset[at]]) / ranges[at];
      sum += difference * difference;
    }
    return sum;
  };
}

double plain_precision(const TestProblem& problem, const PlainDistance& distance, size_t depth) {
  const size_t rows = problem.labels.size();
  double sum = 0;
  std::vector<std::pair<double, size_t>> others;
  for (size_t query = 0; query < rows; ++query) {
    others.clear();
    for (size_t row = 0; row < rows; ++row) {
      if (problem.groups[row] == problem.groups[query]) continue;
      others.emplace_back(distance(problem.values.row(query), problem.values.row(row)), row);
    }
    const size_t listed = std::min(depth, others.size());
    std::partial_sort(others.begin(), others.begin() + listed, others.end());
    for (size_t at = 0; at < listed; ++at) {
      if (problem.labels[others[at].second] == problem.labels[query]) sum += 1.0 / listed;
    }
  }
  return sum / static_cast<double>(rows);
}

}  // namespace

TestProblem::TestProblem(Matrix<float> table_values, Indices row_labels)
    : values(std::move(table_values)),
      labels(std::move(row_labels)),
      groups(first_indices(labels.size())) {
  for (size_t column = 0; column < values.columns(); ++column) {
    columns.push_back({std::format("f{}", column)});
  }
}

Selection TestProblem::select(const SelectionOptions& options, const Communicator& comm,
                              const SearchCheckpoints& checkpoints) const {
  const MemoryTable table(values, columns);
  SelectionProblem problem{table, first_indices(labels.size()), labels, groups, {}, forced};
  for (const FeatureUnit& unit : feature_units(columns, options.blocks)) {
    problem.candidates.push_back(unit.column);
  }
  ColumnShare share(comm, table, problem.rows, problem.candidates, memory);
  return select_features(share, problem, options, checkpoints);
}

double TestProblem::plain_score(const Indices& subset, const SelectionOptions& options) const {
  using enum CriterionKind;
  if (options.criterion == wilks || options.criterion == trace) {
    return plain_scatter_score(*this, subset, options.criterion == trace);
  }
  return plain_precision(*this,
                         options.blocks ? PlainBlocks(values, subset) : plain_range(values, subset),
                         options.criterion == knn ? 1 : options.top);
}

double TestProblem::correlation(int first, int second) const {
  const Matrix<double> total = plain_scatter(values, {first, second}, Indices(labels.size()));
  return total(0, 1) / std::sqrt(total(0, 0) * total(1, 1));
}

TestProblem random_problem(size_t rows, size_t columns, uint64_t seed) {
  RandomStream random(seed, "selection problem");
  Matrix<float> values(rows, columns);
  Indices labels;
  for (size_t row = 0; row < rows; ++row) {
    labels.push_back(static_cast<int>(row < 3 ? row : random.below(3)) * 7);
    const double shared[] = {random.normal(), random.normal()};
    for (size_t column = 0; column < columns; ++column) {
      const double lean = std::sin(static_cast<double>((column + 1) * labels.back() + seed));
      values(row, column) =
          static_cast<float>(0.6 * lean + shared[column % 2] + 0.7 * random.normal());
    }
  }
  return {values, labels};
}

TestProblem block_problem(size_t rows, uint64_t seed) {
  TestProblem problem(mixed_block_rows(rows, seed), Indices(rows));
  problem.columns = mixed_block_columns();
  for (int row : first_indices(rows)) {
    problem.labels[row] = row % 3;
    problem.groups[row] = row / 2;
  }
  return problem;
}

SelectionOptions options_for(SearchKind search, CriterionKind criterion, int max_features,
                             double max_correlation) {
  return {.search = search,
          .criterion = criterion,
          .max_features = max_features,
          .max_correlation = max_correlation,
          .top = 5,
          .ants = 4,
          .ant_rounds = 3};
}

}  // namespace chromatex
