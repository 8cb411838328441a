#include "api/forecast.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <unordered_set>

#include "models/estimator.hpp"
#include "parallel/threads.hpp"
#include "report/wording.hpp"

namespace chromatex {
namespace {

// Of one core.
constexpr double seconds_per_decoded_pixel = 1e-8;
constexpr double seconds_per_table_value = 3e-8;
constexpr double product_flops = 6e10;
constexpr double streaming_flops = 1e10;

struct Cost {
  double seconds = 0;  // on one core
  double bytes = 0;    // on one rank
};

Cost extraction_cost(const RowPlan& row_plan, const std::vector<ColumnPart>& parts) {
  const auto rows = static_cast<double>(row_plan.rows());
  if (!row_plan.input().table.empty()) {
    return {rows * parts[0].columns.size() * seconds_per_table_value, 0};
  }
  double described = 0;
  double decoded = 0;
  double largest = 0;
  for (size_t sample = 0; sample < row_plan.input().scan.facts.size(); ++sample) {
    const Range own = row_plan.rows_of(sample);
    if (own.size() == 0) continue;
    const ImageHeader& header = row_plan.input().scan.facts[sample].header;
    const Rectangle area = row_plan.area(own.begin);
    described += double(area.width) * area.height * own.size();
    decoded += double(header.width) * header.height;
    largest = std::max(largest, double(header.width) * header.height);
  }
  Cost cost{decoded * seconds_per_decoded_pixel,
            std::min(9 * largest * thread_count(), std::max(9e8, 6 * largest))};
  cost.seconds += rows * extraction_seconds(columns_of(parts), described / rows);
  return cost;
}

Cost study_cost(const PlannedStudy& study, double rows, int ranks) {
  const StudyOptions& options = study.options;
  const SelectionOptions& selection = options.selection;
  const auto d = static_cast<double>(study.columns);
  const double k = std::min<double>(selection.max_features, d);
  const double m = std::min(rows, d);
  const bool wraps = !is_scatter(selection.criterion);
  const bool learns = find_estimator(options.metric).traits.costly_fit;
  Cost cost;
  for (SearchKind search : options.searches) {
    if (search == SearchKind::none) {
      cost.seconds +=
          (learns ? m * m * (std::max(rows, d) + 2 * m) : rows * rows * d / 2) / product_flops +
          40 * rows * d / streaming_flops;
      cost.bytes = std::max(cost.bytes, 10 * rows * d + (learns ? 16 * m * m : 0));
      continue;
    }
    const double subsets =
        search == SearchKind::aco ? 3.0 * selection.ants * selection.ant_rounds : d;
    cost.seconds += subsets * k * rows * (wraps ? rows / product_flops : 2 / streaming_flops) +
                    20 * rows * rows / streaming_flops;
    cost.bytes = std::max(cost.bytes, 4 * rows * d / (search == SearchKind::aco ? 1 : ranks));
  }
  // Five folds of four fifths, and the whole.
  cost.seconds *= 5.0 * static_cast<double>(study.splits);
  return cost;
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
    Count& count = classes[sample.label];
    ++images;
    ++count.images;
    count.rows += row_plan.rows_of(index).size();
    count.test += sample.side == Side::test;
    count.groups.insert(sample.group.empty() ? input.scan.facts[index].content
                                             : Fingerprint::of(sample.group));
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
  text += std::format("\n  {:>8}{:>8}{}  class", noun, "groups", has_split ? "    test" : "");
  for (const auto& [name, count] : classes) {
    text += std::format("\n  {:>8}{:>8}{}  {}", count.images, count.groups.size(),
                        has_split ? std::format("{:>8}", count.test) : "", name);
  }
  return text;
}

std::string forecast(const Communicator& comm, const RowPlan& row_plan,
                     const std::vector<ColumnPart>& parts, size_t rows_left,
                     std::span<const PlannedStudy> studies) {
  const auto rows = static_cast<double>(row_plan.rows());
  const auto& samples = row_plan.input().dataset.samples;
  const double trained =
      samples[0].side == Side::unassigned
          ? 0.5
          : double(std::ranges::count(samples, Side::train, &Sample::side)) / samples.size();
  const int cores = comm.size() * thread_count();
  Cost total = extraction_cost(row_plan, parts);
  total.seconds *= rows_left / rows / (row_plan.input().table.empty() ? cores : 1);
  for (const PlannedStudy& study : studies) {
    const bool all =
        study.options.folds != 0 || !row_plan.input().labelled() ||
        (study.options.task == Task::retrieve && study.options.protocol == Protocol::paper);
    const Cost cost = study_cost(study, all ? rows : rows * trained, comm.size());
    total.seconds += cost.seconds / std::min<size_t>(cores, 5 * studies.size() * thread_count());
    total.bytes = std::max(total.bytes, cost.bytes);
  }
  double columns = 0;
  for (const ColumnPart& part : parts) columns += static_cast<double>(part.columns.size());
  return std::format("{:.0f} features. Expected: time {} on {} core{}, memory {} a rank, disk {}",
                     columns, duration_text(total.seconds), cores, cores == 1 ? "" : "s",
                     size_text(total.bytes + 1e8 + 500 * rows),
                     size_text(rows * (4 * columns + 400) + 2e6));
}

}  // namespace chromatex
