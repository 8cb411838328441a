#include "selection/criteria/scatter.hpp"

#include <algorithm>

#include "parallel/threads.hpp"

namespace chromatex {
namespace {

/// Calls `body` on the rank's threads with runs of columns whose sums stay in the cache.
void for_each_column_run(size_t columns, size_t rows, const std::function<void(Range)>& body) {
  const size_t least = (size_t{1} << 17) / rows;  // values that outweigh the waking of a thread
  const size_t run = std::min<size_t>(std::max(columns / thread_count(), least) + 1, 1024);
  parallel_runs(columns, round_up(run, panel_width),
                [&](size_t begin, size_t end) { body({begin, end}); });
}

}  // namespace

Scatter::Scatter(const ColumnShare& share, const TrainingColumns& columns, double max_correlation,
                 bool keep_rows)
    : share_(share), columns_(columns), max_correlation_(max_correlation), keep_rows_(keep_rows) {
  share.comm.agree([&] { moments_ = measure_share(); });
  moments_ = share.comm.all_gather(moments_);
}

// Sums are taken about a value of the class, and class means about a value of the column, so that
// a large offset costs no digits and a constant has a scatter of exactly 0.
std::vector<Scatter::Moments> Scatter::measure_share() {
  const size_t width = share().size();
  const std::vector<Range>& classes = columns_.classes();
  share_offsets_ = Matrix<double>(classes.size(), width);
  std::vector<double> first_values(width), origins(width), sums(width), squares(width),
      within(width);
  const auto measure_block = [&](size_t first, std::span<const float* const> rows, Range run) {
    for (size_t row = first; row < first + rows.size();) {
      const size_t label = columns_.class_of()[row];
      const Range members = classes[label];
      const auto own = rows.subspan(row - first, std::min(members.end, first + rows.size()) - row);
      const auto start = [&](std::vector<double>& values) {
        std::copy(own[0] + run.begin, own[0] + run.end, &values[run.begin]);
      };
      if (row == 0) start(first_values);
      if (row == members.begin) start(origins);
      add_deviations(own, origins.data(), run, sums.data(), squares.data());
      row += own.size();
      for (size_t c = run.begin; row == members.end && c < run.end; ++c) {
        const double mean = sums[c] / static_cast<double>(members.size());
        share_offsets_(label, c) = origins[c] - first_values[c] + mean;
        within[c] += squares[c] - sums[c] * mean;
        sums[c] = squares[c] = 0;
      }
    }
  };
  share_.for_each_block(columns_.table_rows(), [&](size_t first, auto rows) {
    for_each_column_run(width, rows.size(), [&](Range run) { measure_block(first, rows, run); });
  });

  std::vector<double> offsets(width), between(width);
  for (size_t label = 0; label < classes.size(); ++label) {
    const double weight = static_cast<double>(classes[label].size()) / columns_.rows();
    for (size_t c = 0; c < width; ++c) offsets[c] += weight * share_offsets_(label, c);
  }
  for (size_t label = 0; label < classes.size(); ++label) {
    for (size_t c = 0; c < width; ++c) {
      const double offset = share_offsets_(label, c) -= offsets[c];
      between[c] += static_cast<double>(classes[label].size()) * offset * offset;
    }
  }
  std::vector<Moments> moments(width);
  for (size_t c = 0; c < width; ++c) {
    const double total = within[c] + between[c];
    if (!std::isfinite(total)) {
      refuse("feature column {} has a value that is not finite",
             columns_.units()[share().begin + c].column + 1);
    }
    moments[c].mean = first_values[c] + offsets[c];
    if (total > 0) moments[c] = {moments[c].mean, 1 / std::sqrt(total), within[c] / total};
  }
  return moments;
}

const float* Scatter::values_of(int feature) const {
  return columns_.column(columns_.units()[feature].column);
}

std::vector<double> Scatter::class_offsets(int feature) const {
  const float* values = values_of(feature);
  const double mean = moments_[feature].mean;
  std::vector<double> offsets;
  for (const auto& [begin, end] : columns_.classes()) {
    const double sum = std::transform_reduce(values + begin, values + end, 0.0, std::plus(),
                                             [&](float value) { return value - mean; });
    offsets.push_back(sum / static_cast<double>(end - begin));
  }
  return offsets;
}

// The within-class scatter takes one product for each row, and the between-class scatter one for
// each class. Their sum is the total scatter.
void Scatter::compute_rows(const Indices& features) {
  const size_t width = share().size();
  const size_t classes = columns_.classes().size();
  std::vector<std::vector<double>> offsets;
  for (int feature : features) offsets.push_back(class_offsets(feature));
  std::vector<double> means(round_up(width, panel_width));
  for (size_t c = 0; c < width; ++c) means[c] = moments_[share().begin + c].mean;

  Matrix<double> within(features.size(), means.size());
  share_.for_each_block(columns_.table_rows(), [&](size_t first, auto rows) {
    Matrix<double> weights(features.size(), rows.size());
    for (size_t k = 0; k < features.size(); ++k) {
      const float* values = values_of(features[k]) + first;
      const int* labels = &columns_.class_of()[first];
      const double mean = moments_[features[k]].mean;
      for (size_t row = 0; row < rows.size(); ++row) {
        weights(k, row) = (values[row] - mean) - offsets[k][labels[row]];
      }
    }
    for_each_column_run(width, rows.size(), [&](Range run) {
      add_weighted_rows(weights, rows, means.data(), run, within);
    });
  });

  Matrix<double> between(features.size(), means.size());
  Matrix<double> weights(features.size(), classes);
  std::vector<const double*> class_rows;
  for (size_t label = 0; label < classes; ++label) {
    class_rows.push_back(share_offsets_.row(label).data());
    const auto members = static_cast<double>(columns_.classes()[label].size());
    for (size_t k = 0; k < features.size(); ++k) weights(k, label) = members * offsets[k][label];
  }
  std::ranges::fill(means, 0);
  for_each_column_run(width, classes, [&](Range run) {
    add_weighted_rows(weights, class_rows, means.data(), run, between);
  });

  for (size_t k = 0; k < features.size(); ++k) {
    auto& [row, barred_positions] = replicated_[features[k]];
    row.total = row.within = std::vector<double>(means.size());
    for (size_t c = 0; c < width; ++c) {
      const double scale = moments_[features[k]].scale * moments_[share().begin + c].scale;
      row.within[c] = within(k, c) * scale;
      row.total[c] = (within(k, c) + between(k, c)) * scale;
      if (limited() && over_limit(row.total[c])) barred_positions.push_back(static_cast<int>(c));
    }
  }
}

void Scatter::update_replicated() {
  const Indices& present = columns_.replicated();
  std::erase_if(replicated_,
                [&](const auto& entry) { return !std::ranges::contains(present, entry.first); });
  Indices added;
  for (int feature : present) {
    if (replicated_.try_emplace(feature).second) added.push_back(feature);
  }
  if (!added.empty() && (keep_rows_ || limited())) compute_rows(added);
}

ScatterRow Scatter::row_over(int feature, const Indices& others) const {
  const size_t rows = columns_.padded_rows();
  const Aligned<double> buffer = aligned_array<double>(2 * rows);
  double* about_mean = buffer.get();
  double* about_class = about_mean + rows;
  const float* values = values_of(feature);
  const auto [mean, scale, diagonal] = moments_[feature];
  for (const auto& [offset, members] :
       std::views::zip(class_offsets(feature), columns_.classes())) {
    for (size_t at = members.begin; at < members.end; ++at) {
      about_mean[at] = (values[at] - mean) * scale;
      about_class[at] = about_mean[at] - offset * scale;
    }
  }
  for (size_t at = columns_.rows(); at < rows; ++at) about_mean[at] = about_class[at] = 0;

  std::vector<ScaledColumn> columns;
  for (int other : others) {
    columns.push_back({values_of(other), moments_[other].mean, moments_[other].scale});
  }
  ScatterRow row{std::vector<double>(others.size()), std::vector<double>(others.size())};
  cross_products(columns, {about_mean, about_class, row.total.data(), row.within.data()}, rows);
  return row;
}

std::vector<char> Scatter::allowed_with(const Indices& base) const {
  const Range own = share();
  std::vector<char> allowed(own.size());
  for (size_t at = 0; at < own.size(); ++at) {
    allowed[at] = static_cast<char>(moments_[own.begin + at].scale > 0);
  }
  for (int feature : base) {
    const size_t at = feature - own.begin;
    if (at < own.size()) allowed[at] = 0;
    for (int position : replicated_.at(feature).over_limit) allowed[position] = 0;
  }
  return allowed;
}

bool Scatter::allowed_with(const Indices& base, int feature) const {
  if (!varies(feature) || std::ranges::contains(base, feature)) return false;
  return !limited() || std::ranges::none_of(row_over(feature, base).total,
                                            [&](double total) { return over_limit(total); });
}

}  // namespace chromatex
