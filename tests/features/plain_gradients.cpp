#include "features/plain_gradients.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <optional>
#include <utility>

#include "core/matrix.hpp"

namespace chromatex {
namespace {

// A pixel outside the mask is NaN, which spreads to everything that reads it.
using PlainPlane = Matrix<double>;
using PlainPlanes = std::vector<PlainPlane>;
using PlainDescriptor = std::array<double, 106>;

double clamped_at(const PlainPlane& plane, int y, int x) {
  return plane(std::clamp<int>(y, 0, plane.rows() - 1), std::clamp<int>(x, 0, plane.columns() - 1));
}

PlainPlane halve_and_transpose(const PlainPlane& plane) {
  PlainPlane half(plane.columns(), plane.rows() / 2);
  for (int x : first_indices(half.rows())) {
    for (int y : first_indices(half.columns())) {
      const auto at = [&](int offset) { return clamped_at(plane, 2 * y + offset, x); };
      half(x, y) = plane.rows() % 2 == 1 ? (at(0) + 2 * at(1) + at(2)) / 4
                                         : (at(-1) + 3 * at(0) + 3 * at(1) + at(2)) / 8;
    }
  }
  return half;
}

PlainPlanes halved(PlainPlanes planes) {
  for (PlainPlane& plane : planes) plane = halve_and_transpose(halve_and_transpose(plane));
  return planes;
}

PlainPlanes plain_directions(const PlainPlane& plane) {
  PlainPlanes parts(8, PlainPlane(plane.rows(), plane.columns()));
  for (int y : first_indices(plane.rows())) {
    for (int x : first_indices(plane.columns())) {
      double dx = clamped_at(plane, y, x + 1) - clamped_at(plane, y, x - 1);
      double dy = clamped_at(plane, y + 1, x) - clamped_at(plane, y - 1, x);
      const bool outside = std::isnan(dx + dy + plane(y, x));
      for (int k = 0; k < 8; k += 2) {
        parts[k](y, x) = outside ? NAN : std::max(dx - std::abs(dy), 0.0);
        parts[k + 1](y, x) = outside ? NAN : std::max(std::min(dx, dy), 0.0) * std::numbers::sqrt2;
        dy = -std::exchange(dx, dy);
      }
    }
  }
  return parts;
}

/// The value that comes to place `value` after a turn, and with sign -1 a mirroring.
int source_of(int value, int turn, int sign) {
  if (value >= 99) return value;
  const auto moved = [&](int k) { return (8 + sign * k + turn) % 8; };
  const int plane = value / 9;
  const int cell = value % 9;
  return (plane < 8 ? moved(plane) : plane) * 9 + (cell == 0 ? 0 : 1 + moved(cell - 1));
}

PlainDescriptor plain_descriptor(const PlainPlanes& edges, const PlainPlanes& colours, int y,
                                 int x) {
  constexpr std::array down = {0, 0, 1, 1, 1, 0, -1, -1, -1};
  constexpr std::array across = {0, 1, 1, 0, -1, -1, -1, 0, 1};
  PlainDescriptor v{};
  for (int k = 0; k < 99; ++k) {
    v[k] = (k < 72 ? edges[k / 9] : colours[k / 9 - 8])(y + down[k % 9], x + across[k % 9]);
  }
  const auto sum = [&](int first, int count) {
    return std::accumulate(&v[first], &v[first + count], 0.0);
  };
  const double strength = sum(0, 72);
  for (int k = 0; k < 72; ++k) v[k] = std::sqrt(v[k] / (strength + 9));
  int turn = 0;
  for (int k = 1; k < 8; ++k) {
    if (sum(9 * k, 9) + v[9 * k] > sum(9 * turn, 9) + v[9 * turn] + 1e-12) turn = k;
  }
  const double mean_edge = sum(0, 72) / 72;
  for (int k = 0; k < 72; ++k) v[k] -= mean_edge;
  double length = 100;
  for (int plane = 0; plane < 3; ++plane) {
    const double mean = sum(72 + 9 * plane, 9) / 9;
    double squares = 0;
    for (double& value : std::span(v).subspan(72 + 9 * plane, 9)) {
      squares += (value - mean) * (value - mean);
      value = (value - mean) * std::array{1.0, 2.5, 3.5}[plane];
      length += value * value;
    }
    v[100 + plane] = mean / std::array{400, 60, 40}[plane];
    if (plane > 0) v[102 + plane] = std::sqrt(squares / 9) / 15;
  }
  for (int k = 72; k < 99; ++k) v[k] *= 0.6 / std::sqrt(length);
  v[99] = 0.1 * std::log1p(strength / 9);
  v[105] = 0.2;
  PlainDescriptor turned;
  for (int k = 0; k < 106; ++k) turned[k] = v[source_of(k, turn, 1)];
  return turned;
}

std::optional<Matrix<double>> plain_moments(const PlainPlanes& edges, const PlainPlanes& colours) {
  Matrix<double> sums(106, 106);
  double count = 0;
  for (size_t y = 1; y + 1 < edges[0].rows(); ++y) {
    for (size_t x = 1; x + 1 < edges[0].columns(); ++x) {
      const PlainDescriptor v = plain_descriptor(edges, colours, int(y), int(x));
      if (std::ranges::any_of(v, [](double value) { return std::isnan(value); })) continue;
      ++count;
      double* sum = sums.data();
      for (double a : v) {
        for (double b : v) *sum++ += a * b;
      }
    }
  }
  if (count == 0) return {};
  Matrix<double> moments(106, 106);
  for (int i = 0; i < 106; ++i) {
    for (int j = 0; j < 106; ++j) {
      moments(i, j) = (sums(i, j) + sums(source_of(i, 0, -1), source_of(j, 0, -1))) / (2 * count);
    }
  }
  return moments;
}

/// Jacobi rotations make the rows orthogonal. Each is then an eigenvector times its eigenvalue.
Matrix<double> plain_root(Matrix<double> rows) {
  const auto dot = [&](int i, int j) {
    return std::inner_product(&rows(i, 0), &rows(i, 0) + 106, &rows(j, 0), 0.0);
  };
  for (bool moved = true; std::exchange(moved, false);) {
    for (int i = 0; i < 106; ++i) {
      for (int j = 0; j < i; ++j) {
        const double ii = dot(i, i), jj = dot(j, j), ij = dot(i, j);
        if (ij * ij < 1e-14 * ii * jj) continue;
        moved = true;
        const double angle = std::atan(2 * ij / (ii - jj)) / 2;
        const double c = std::cos(angle), s = std::sin(angle);
        for (double *a = &rows(i, 0), *b = &rows(j, 0), *end = a + 106; a != end; ++a, ++b) {
          std::tie(*a, *b) = std::pair(c * *a + s * *b, c * *b - s * *a);
        }
      }
    }
  }
  Matrix<double> root(106, 106);
  for (int k = 0; k < 106; ++k) {
    const double factor = std::pow(dot(k, k), -0.75);
    for (int i = 0; i < 106; ++i) {
      for (int j = i; j < 106; ++j) root(i, j) += factor * rows(k, i) * rows(k, j);
    }
  }
  return root;
}

}  // namespace

std::vector<double> plain_gradients(const ImageView& image) {
  PlainPlanes colours(3, PlainPlane(image.height, image.width));
  for (int y = 0; y < image.height; ++y) {
    for (int x = 0; x < image.width; ++x) {
      const uint8_t* pixel = image.row(y) + 3 * x;
      const double r = image.mask != nullptr && image.mask_row(y)[x] == 0 ? NAN : pixel[0];
      colours[0](y, x) = (r + pixel[1] + pixel[2]) / 3;
      colours[1](y, x) = (r - pixel[2]) / 2;
      colours[2](y, x) = (2 * pixel[1] - r - pixel[2]) / 4;
    }
  }
  std::vector<Matrix<double>> levels;
  while (levels.size() < 5 && std::min(colours[0].rows(), colours[0].columns()) >= 12) {
    const PlainPlanes edges = halved(plain_directions(colours[0]));
    colours = halved(colours);
    if (levels.empty()) {
      const auto finest = plain_moments(edges, colours);
      if (!finest) return {};
      levels.push_back(*finest);
    }
    levels.push_back(plain_moments(halved(edges), halved(colours)).value_or(levels.back()));
  }
  if (levels.size() == 2) levels.push_back(levels.back());

  std::vector<double> features;
  for (const auto& scale : {std::span(levels).first(2), std::span(levels).subspan(2)}) {
    Matrix<double> mean(106, 106);
    for (int i = 0; i < 106; ++i) {
      mean(i, i) = 1e-6;
      for (const Matrix<double>& level : scale) {
        for (int j = 0; j < 106; ++j) mean(i, j) += level(i, j) / double(scale.size());
      }
    }
    const Matrix<double> root = plain_root(mean);
    for (int i = 0; i < 106; ++i) {
      for (int j = i; j < 106; ++j) {
        const int a = source_of(i, 0, -1), b = source_of(j, 0, -1);
        if (std::pair(i, j) <= std::pair(std::min(a, b), std::max(a, b)))
          features.push_back(root(i, j));
      }
    }
  }
  return features;
}

}  // namespace chromatex
