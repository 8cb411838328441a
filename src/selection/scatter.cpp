#include "selection/scatter.hpp"

#include <algorithm>

#include "parallel/threads.hpp"

namespace chromatex {
namespace {

/// Columns for one task: enough values that it outweighs the waking of a thread.
size_t columns_per_task(size_t rows) { return std::max<size_t>(32, (1 << 17) / rows / 4 * 4); }

}  // namespace

Scatter::Scatter(const TrainingColumns& columns, double max_correlation, bool keep_rows)
    : columns_(columns),
      max_correlation_(max_correlation),
      keep_rows_(keep_rows),
      scaled_(columns.units().size()),
      within_(columns.units().size()) {
  const Range held = columns.held();
  parallel_runs(held.size(), columns_per_task(columns.rows()), [&](size_t begin, size_t end) {
    for (size_t at = begin; at < end; ++at) measure(static_cast<int>(held.begin + at));
  });
}

// Sums are taken about a value of the class, and class means about a value of the column, so that
// a large offset costs no digits and a constant has a scatter of exactly 0.
void Scatter::measure(int feature) {
  const int column = columns_.units()[feature].column;
  const float* values = columns_.column(column);
  double within = 0;
  double offset_sum = 0;
  double offset_squares = 0;
  for (const Range& members : columns_.classes()) {
    const double origin = values[members.begin];
    double sum = 0;
    double squares = 0;
    for (size_t row = members.begin + 1; row < members.end; ++row) {
      const double difference = values[row] - origin;
      sum += difference;
      squares += difference * difference;
    }
    const auto count = static_cast<double>(members.size());
    const double mean = sum / count;
    const double offset = origin - values[0] + mean;
    within += squares - sum * mean;
    offset_sum += count * offset;
    offset_squares += count * offset * offset;
  }
  const double offset = offset_sum / static_cast<double>(columns_.rows());
  const double total = within + (offset_squares - offset_sum * offset);
  if (!std::isfinite(total)) refuse("feature column {} has a value that is not finite", column + 1);
  scaled_[feature] = {values, values[0] + offset, total > 0 ? 1 / std::sqrt(total) : 0};
  within_[feature] = total > 0 ? within / total : 0;
}

Probe Scatter::probe(int feature, double* buffer, ScatterRow& row) const {
  const auto [values, mean, scale] = scaled_[feature];
  double* about_mean = buffer;
  double* about_class = buffer + columns_.padded_rows();
  for (size_t at = 0; at < columns_.rows(); ++at) about_mean[at] = (values[at] - mean) * scale;
  for (const Range& members : columns_.classes()) {
    const double class_mean = std::reduce(about_mean + members.begin, about_mean + members.end) /
                              static_cast<double>(members.size());
    for (size_t at = members.begin; at < members.end; ++at) {
      about_class[at] = about_mean[at] - class_mean;
    }
  }
  for (size_t at = columns_.rows(); at < columns_.padded_rows(); ++at) {
    about_mean[at] = about_class[at] = 0;
  }
  return {about_mean, about_class, row.total.data(), row.within.data()};
}

void Scatter::update_replicated() {
  const Indices& present = columns_.replicated();
  std::erase_if(replicated_,
                [&](const auto& entry) { return std::ranges::count(present, entry.first) == 0; });
  Indices added;
  for (int feature : present) {
    if (!replicated_.try_emplace(feature).second) continue;
    measure(feature);
    added.push_back(feature);
  }
  if (!keep_rows_ && !limited()) return;

  constexpr size_t probes_per_pass = 16;
  const size_t rows = columns_.padded_rows();
  const auto share = std::span(scaled_).subspan(columns_.share().begin, columns_.share().size());
  for (size_t first = 0; first < added.size(); first += probes_per_pass) {
    const size_t count = std::min(probes_per_pass, added.size() - first);
    const Aligned<double> buffer = aligned_array<double>(count * 2 * rows);
    std::vector<Probe> probes;
    for (int feature : std::span(added).subspan(first, count)) {
      ScatterRow& row = replicated_[feature].row;
      row.total = row.within = std::vector<double>(round_up(share.size(), panel_width));
      probes.push_back(probe(feature, buffer.get() + probes.size() * 2 * rows, row));
    }
    parallel_runs(share.size(), columns_per_task(rows), [&](size_t begin, size_t end) {
      cross_products(share, begin, end, probes, rows);
    });
  }
  for (int feature : added) {
    Replicated& entry = replicated_[feature];
    for (size_t at = 0; limited() && at < share.size(); ++at) {
      if (over_limit(entry.row.total[at])) entry.over_limit.push_back(static_cast<int>(at));
    }
  }
}

ScatterRow Scatter::row_over(int feature, const Indices& others) const {
  ScatterRow row{std::vector<double>(others.size()), std::vector<double>(others.size())};
  const Aligned<double> buffer = aligned_array<double>(2 * columns_.padded_rows());
  const Probe probes[] = {probe(feature, buffer.get(), row)};
  cross_products(pick(scaled_, others), 0, others.size(), probes, columns_.padded_rows());
  return row;
}

std::vector<char> Scatter::allowed_with(const Indices& base) const {
  const Range share = columns_.share();
  std::vector<char> allowed(share.size());
  for (size_t at = 0; at < share.size(); ++at) {
    allowed[at] = static_cast<char>(scaled_[share.begin + at].scale > 0);
  }
  for (int feature : base) {
    const size_t at = feature - share.begin;
    if (at < share.size()) allowed[at] = 0;
    for (int position : replicated_.at(feature).over_limit) allowed[position] = 0;
  }
  return allowed;
}

bool Scatter::allowed_with(const Indices& base, int feature) const {
  if (!varies(feature) || std::ranges::count(base, feature) > 0) return false;
  return !limited() || std::ranges::none_of(row_over(feature, base).total,
                                            [&](double total) { return over_limit(total); });
}

}  // namespace chromatex
