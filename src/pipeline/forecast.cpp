#include "pipeline/forecast.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "imaging/synthetic.hpp"
#include "parallel/threads.hpp"
#include "report/markup.hpp"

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

Cost extraction_cost(const Inventory& inventory, const std::vector<ColumnPart>& parts) {
  const auto rows = static_cast<double>(inventory.rows());
  if (!inventory.input().table.empty()) {
    return {rows * parts[0].names.size() * seconds_per_table_value, 0};
  }
  double described = 0;
  double decoded = 0;
  double largest = 0;
  for (size_t sample = 0; sample < inventory.input().survey.facts.size(); ++sample) {
    const Range own = inventory.rows_of(sample);
    if (own.size() == 0) continue;
    const ImageHeader& header = inventory.input().survey.facts[sample].header;
    const Rectangle area = inventory.area(own.begin);
    described += double(area.width) * area.height * own.size();
    decoded += double(header.width) * header.height;
    largest = std::max(largest, double(header.width) * header.height);
  }
  const int side = static_cast<int>(std::clamp(std::sqrt(described / rows), 32.0, 192.0));
  const Image sample = synthetic_texture(0, 0, side, 0);
  Cost cost{decoded * seconds_per_decoded_pixel,
            std::min(9 * largest * thread_count(), std::max(9e8, 6 * largest))};
  // Neutrosophic features resize every image, so their time does not grow with it.
  for (bool resizes : {false, true}) {
    std::vector<Column> columns = columns_of(parts);
    std::erase_if(columns,
                  [&](const Column& column) { return column.name.starts_with("ns/") != resizes; });
    const ColumnExtractor extractor(columns);
    const Stopwatch watch;
    try {
      extractor.extract(sample.view());
    } catch (const Error&) {
      // A distance beyond the sample's side.
    }
    cost.seconds += watch.seconds() * (resizes ? rows : described / (side * side));
  }
  return cost;
}

Cost study_cost(const PlannedStudy& study, double rows, int ranks) {
  const StudyOptions& options = study.options;
  const SelectionOptions& selection = options.selection;
  const auto d = static_cast<double>(study.columns);
  const double k = std::min<double>(selection.max_features, d);
  const double m = std::min(rows, d);
  const bool wraps = !is_scatter(selection.criterion);
  const bool learns = is_projection(*options.metric);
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
  cost.seconds *= 5.0 * (options.folds + 1);
  return cost;
}

}  // namespace

std::string census(const Inventory& inventory, bool whole) {
  struct Count {
    size_t images = 0;
    size_t rows = 0;
    size_t test = 0;
    std::unordered_set<Fingerprint> groups;
  };
  const Input& input = inventory.input();
  std::map<std::string_view, Count> classes;
  size_t images = 0;
  for (size_t index = 0; index < input.dataset.samples.size(); ++index) {
    if (inventory.rows_of(index).size() == 0) continue;
    const Sample& sample = input.dataset.samples[index];
    Count& count = classes[sample.label];
    ++images;
    ++count.images;
    count.rows += inventory.rows_of(index).size();
    count.test += sample.side == Side::test;
    count.groups.insert(sample.group.empty() ? input.survey.facts[index].content
                                             : Fingerprint::of(sample.group));
  }
  const char* noun = input.table.empty() ? "images" : "rows";
  std::string text = counted(images, input.table.empty() ? "image" : "row");
  if (inventory.preparation().tile > 0)
    text += fmt::format(", cut into {} tiles,", inventory.rows());
  if (!input.labelled()) return text + " without labels";
  text += fmt::format(" in {} class{}", classes.size(), classes.size() == 1 ? "" : "es");
  if (!whole && classes.size() > 12) {
    const auto extent = [&](const auto& measure) {
      const auto [least, most] = std::ranges::minmax_element(
          classes, {}, [&](const auto& entry) { return measure(entry.second); });
      const size_t low = measure(least->second);
      const size_t high = measure(most->second);
      return low == high ? fmt::format("{}", low) : fmt::format("{} to {}", low, high);
    };
    return text + fmt::format(", each with {} {} in {} groups",
                              extent([](const Count& count) { return count.images; }), noun,
                              extent([](const Count& count) { return count.groups.size(); }));
  }
  const bool has_split = input.dataset.samples[0].side != Side::unassigned;
  text += fmt::format("\n  {:>8}{:>8}{}  class", noun, "groups", has_split ? "    test" : "");
  for (const auto& [name, count] : classes) {
    text += fmt::format("\n  {:>8}{:>8}{}  {}", count.images, count.groups.size(),
                        has_split ? fmt::format("{:>8}", count.test) : "", name);
  }
  return text;
}

std::string forecast(const Team& team, const Inventory& inventory,
                     const std::vector<ColumnPart>& parts, size_t rows_left,
                     std::span<const PlannedStudy> studies) {
  const auto rows = static_cast<double>(inventory.rows());
  const auto& samples = inventory.input().dataset.samples;
  const double trained =
      samples[0].side == Side::unassigned
          ? 0.5
          : double(std::ranges::count(samples, Side::train, &Sample::side)) / samples.size();
  const int cores = team.size() * thread_count();
  Cost total = extraction_cost(inventory, parts);
  total.seconds *= rows_left / rows / (inventory.input().table.empty() ? cores : 1);
  for (const PlannedStudy& study : studies) {
    const bool all =
        study.options.folds > 0 || !inventory.input().labelled() ||
        (study.options.task == Task::retrieve && study.options.protocol == Protocol::paper);
    const Cost cost = study_cost(study, all ? rows : rows * trained, team.size());
    total.seconds += cost.seconds / std::min<size_t>(cores, 5 * studies.size() * thread_count());
    total.bytes = std::max(total.bytes, cost.bytes);
  }
  double columns = 0;
  for (const ColumnPart& part : parts) columns += static_cast<double>(part.names.size());
  return fmt::format("{:.0f} features. Expected: time {} on {} core{}, memory {} a rank, disk {}",
                     columns, duration_text(total.seconds), cores, cores == 1 ? "" : "s",
                     size_text(total.bytes + 1e8 + 500 * rows),
                     size_text(rows * (4 * columns + 400) + 2e6));
}

}  // namespace chromatex
