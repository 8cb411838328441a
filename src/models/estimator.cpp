#include "models/estimator.hpp"

#include <algorithm>
#include <cmath>

#include "core/error.hpp"

namespace chromatex {

std::unique_ptr<Estimator> range_estimator();
std::unique_ptr<Estimator> blocks_estimator();
std::unique_ptr<Estimator> lda_estimator();
std::unique_ptr<Estimator> pca_estimator();
std::unique_ptr<Estimator> kernel_estimator();

namespace {

std::vector<std::shared_ptr<const Estimator>>& estimators() {
  static std::vector<std::shared_ptr<const Estimator>> all = {
      range_estimator(), blocks_estimator(), lda_estimator(), pca_estimator(), kernel_estimator(),
  };
  return all;
}

}  // namespace

void register_estimator(std::unique_ptr<Estimator> estimator) {
  estimators().push_back(std::move(estimator));
}

std::vector<std::string> estimator_names() {
  std::vector<std::string> names;
  for (const auto& estimator : estimators()) names.push_back(estimator->traits.name);
  return names;
}

const Estimator& find_estimator(std::string_view name) {
  for (const auto& estimator : estimators()) {
    if (estimator->traits.name == name) return *estimator;
  }
  refuse("there is no model called '{}'", name);
}

FitCost Estimator::cost(double rows, double columns, const FitOptions& /*options*/) const {
  return {rows * columns * (rows / 4 / multiply_adds_per_second + 1e-8), 10 * rows * columns};
}

size_t Parameters::size_of(const std::string& name) const {
  return numbers.contains(name) ? numbers.at(name).size() : 0;
}

std::vector<float> Parameters::floats(const std::string& name, size_t size, double largest) const {
  const auto in_range = [&](double value) { return std::abs(value) <= largest; };
  if (!numbers.contains(name) || size_of(name) != size ||
      !std::ranges::all_of(numbers.at(name), in_range)) {
    refuse("the model's '{}' is missing or wrong", name);
  }
  return from_field<float>(numbers, name);
}

Matrix<Neighbour> FittedModel::nearest(const Matrix<float>& queries, const Matrix<float>& index,
                                       size_t count) const {
  Matrix<Neighbour> found = nearest_squared(queries, index, count);
  for (Neighbour& neighbour : found.values()) neighbour.distance = std::sqrt(neighbour.distance);
  return found;
}

}  // namespace chromatex
