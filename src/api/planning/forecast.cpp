#include "api/planning/forecast.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <unordered_set>

#include "api/planning/altered_rows.hpp"
#include "linalg/product.hpp"
#include "models/estimator.hpp"
#include "report/wording.hpp"

namespace chromatex {
namespace {

// Of a core that does multiply_adds_per_second.
constexpr double seconds_per_decoded_pixel = 1.5e-8;
constexpr double seconds_per_altered_pixel = 2e-8;
constexpr double seconds_per_stored_value = 5e-9;
constexpr double seconds_for_a_report = 0.2;
constexpr double seconds_per_table_value = 3e-8;

/// How many times longer than that core this one takes. It is a mean, since a shared host is at its
/// best only for moments.
double slowness() {
  const Matrix<float> square(256, 256);
  constexpr int attempts = 32;
  const Stopwatch watch;
  for (int attempt = 0; attempt < attempts; ++attempt) product(square, square, {.single = true});
  return watch.seconds() / attempts * multiply_adds_per_second / std::pow(square.rows(), 3);
}

/// The seconds of one core for each row, and for each altered row.
std::pair<double, double> row_seconds(const RowPlan& row_plan, std::span<const Column> columns) {
  const auto values = static_cast<double>(columns.size());
  if (!row_plan.input().table.empty()) return {values * seconds_per_table_value, 0};
  double described = 0;
  double decoded = 0;
  for (const auto& [sample, file] : std::views::enumerate(row_plan.input().scan.facts)) {
    const Range own = row_plan.rows_of(sample);
    if (own.size() == 0) continue;
    const auto pixels = double(row_plan.area(own.begin).size().pixels() * own.size());
    described += pixels / row_plan.rows();
    decoded += (file.header.windowed ? pixels : file.header.size().pixels()) / row_plan.rows();
  }
  const double seconds = extraction_seconds(columns, described) + values * seconds_per_stored_value;
  return {seconds + decoded * seconds_per_decoded_pixel,
          seconds + described * seconds_per_altered_pixel};
}

/// The studies run one after another, so their times add and their memory does not.
StudyCost cost_of_all(std::span<const PlannedStudy> studies, int ranks) {
  StudyCost all;
  for (const PlannedStudy& study : studies) {
    const StudyCost one = study_cost(study, ranks);
    all = {all.search_seconds + one.search_seconds, all.model_seconds + one.model_seconds,
           std::max(all.search_bytes, one.search_bytes),
           std::max(all.column_bytes, one.column_bytes), std::max(all.fit_bytes, one.fit_bytes)};
  }
  return all;
}

}  // namespace

std::string census(const RowPlan& row_plan, bool whole) {
  struct Count {
    size_t images = 0;
    size_t rows = 0;
    size_t test = 0;
    std::unordered_set<Fingerprint> groups;
  };
  const Input& input = row_plan.input();
  std::map<std::string_view, Count> classes;
  size_t images = 0;
  for (size_t index = 0; index < input.dataset.samples.size(); ++index) {
    if (row_plan.rows_of(index).size() == 0) continue;
    const Sample& sample = input.dataset.samples[index];
    ++images;
    std::map<std::string_view, size_t> labels;
    for (size_t row = row_plan.rows_of(index).begin; row < row_plan.rows_of(index).end; ++row)
      ++labels[row_plan.label(row)];
    for (const auto& [label, rows] : labels) {
      Count& count = classes[label];
      ++count.images;
      count.rows += rows;
      count.test += sample.side == Side::test;
      count.groups.insert(sample.group.empty() ? input.scan.facts[index].content
                                               : Fingerprint::of(sample.group));
    }
  }
  const char* noun = input.table.empty() ? "images" : "rows";
  std::string text = counted(images, input.table.empty() ? "image" : "row");
  if (row_plan.preparation().tile > 0) text += std::format(", cut into {} tiles,", row_plan.rows());
  if (!input.labelled()) return text + " without labels";
  text += std::format(" in {} class{}", classes.size(), classes.size() == 1 ? "" : "es");
  if (!whole && classes.size() > 12) {
    const auto extent = [&](const auto& measure) {
      const auto [least, most] = std::ranges::minmax_element(
          classes, {}, [&](const auto& entry) { return measure(entry.second); });
      const size_t low = measure(least->second);
      const size_t high = measure(most->second);
      return low == high ? std::format("{}", low) : std::format("{} to {}", low, high);
    };
    return text + std::format(", each with {} {} in {} groups",
                              extent([](const Count& count) { return count.images; }), noun,
                              extent([](const Count& count) { return count.groups.size(); }));
  }
  const bool has_split = input.dataset.samples[0].side != Side::unassigned;
  const bool annotated = row_plan.region(0) >= 0;
  text += std::format("\n  {:>8}{:>8}{}{}  class", noun, "groups", has_split ? "    test" : "",
                      annotated ? "   tiles" : "");
  for (const auto& [name, count] : classes) {
    text += std::format("\n  {:>8}{:>8}{}{}  {}", count.images, count.groups.size(),
                        has_split ? std::format("{:>8}", count.test) : "",
                        annotated ? std::format("{:>8}", count.rows) : "", name);
  }
  return text;
}

void MemoryNeed::require(size_t budget) const {
  if (total() <= budget) return;
  const size_t largest = std::max({lists, image, search, fit});
  const char* advice =
      largest == fit      ? "The models need the most; fewer --landmarks or features need less"
      : largest == search ? "The search needs the most; --search sfs --criterion wilks needs less"
      : largest == image  ? "The largest image needs the most"
                          : "The program and its lists of rows need the most";
  refuse(
      "this job needs more than the {} MB that each rank has. {}. Run it with --memory {}M or "
      "more, "
      "on a machine or an allocation that has so much for each rank",
      budget >> 20, advice, (total() >> 20) + 1);
}

MemoryNeed memory_need(const Context& context, const RowPlan& row_plan,
                       const std::vector<ColumnPart>& parts,
                       std::span<const PlannedStudy> studies) {
  const Input& input = row_plan.input();
  // These sizes are measured.
  MemoryNeed need{.lists = (size_t{80} << 20) + 700 * input.dataset.samples.size()};
  size_t row_bytes = 400;
  for (const PlannedStudy& study : studies) {
    // Each split lists its rows, and each search keeps the probabilities of the test rows.
    row_bytes = std::max(row_bytes, 400 + 8 * study.size.splits.size() +
                                        8 * study.size.classes * study.options.searches.size() *
                                            study.options.repeats);
  }
  need.lists += row_bytes * row_plan.rows();
  for (const ColumnPart& part : parts) need.lists += 2000 * part.columns.size();
  for (const auto& [sample, file] : std::views::enumerate(input.scan.facts)) {
    if (row_plan.rows_of(sample).size() == 0 || !input.table.empty()) continue;
    need.image = std::max(need.image, bytes_to_read(file.header));
  }
  const StudyCost cost = cost_of_all(studies, context.comm.size());
  need.search = static_cast<size_t>(cost.search_bytes);
  need.fit = static_cast<size_t>(cost.fit_bytes);
  return need;
}

Forecast forecast(const Context& context, const RowPlan& row_plan,
                  const std::vector<ColumnPart>& parts, size_t rows_left,
                  std::span<const PlannedStudy> studies) {
  const int cores = context.comm.size() * context.threads;
  const std::vector<Column> columns = columns_of(parts);
  size_t altered = 0;
  for (const PlannedStudy& study : studies)
    altered = std::max(altered, expected_altered_rows(row_plan, study));
  // The samples are timed on one thread.
  const ContextScope one_thread({context.comm, context.progress, context.memory, 1});
  const auto [each, each_altered] = row_seconds(row_plan, columns);
  const double extraction =
      (each * rows_left + each_altered * altered) / (row_plan.input().table.empty() ? cores : 1);
  const StudyCost cost = cost_of_all(studies, context.comm.size());
  const double scale = studies.empty() ? 0 : slowness() / cores;
  const double search = scale * cost.search_seconds;
  const double models = scale * cost.model_seconds + (studies.empty() ? 0 : seconds_for_a_report);

  const MemoryNeed need = memory_need(context, row_plan, parts, studies);
  const double wanted =
      std::max({cost.search_bytes + cost.column_bytes, double(need.image) * context.threads});
  const double memory =
      std::max<double>(need.total(), need.lists + std::min(wanted, context.memory / 2.0));
  const double disk =
      double(row_plan.rows() + altered) * (4 * columns.size() + signature_bytes + 400);
  const double seconds = extraction + search + models;
  std::string text = std::format(
      "{} features. Expected: time {} on {} core{}, memory {} a rank, disk {}\n"
      "  Extraction {}, selection {}, models {}. The least memory is {} a rank",
      columns.size(), duration_text(seconds), cores, cores == 1 ? "" : "s", size_text(memory),
      size_text(disk + 2e6), duration_text(extraction), duration_text(search),
      duration_text(models), size_text(double(need.total())));
  return {seconds, std::move(text)};
}

}  // namespace chromatex
