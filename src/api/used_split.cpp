#include "api/used_split.hpp"

#include "report/tables.hpp"
#include "store/checksummed_file.hpp"

namespace chromatex {
namespace {

constexpr Format used_split_format{"chromatex used split", 1};

using Texts = std::vector<std::string>;

std::string key_of_rows(const RowLabels& labels, const std::vector<Fingerprint>& keys) {
  return Fingerprint::of(keys, labels.paths, labels.labels, labels.groups, labels.splits).hex();
}

/// For each row, the outer fold that tests it in this repeat, or else its side.
Texts parts_in_repeat(const SplitPlan& plan, int repeat) {
  Texts parts(plan.labels.size());
  for (const Split& split : plan.splits) {
    if (split.repeat != repeat) continue;
    for (int row : split.test) parts[row] = plan.folds > 0 ? split.name : "test";
    if (plan.folds > 0) continue;
    for (int row : split.train) parts[row] = "train";
  }
  return parts;
}

Texts group_of_each_row(const RowPlan& row_plan, const SplitPlan& plan) {
  Indices sizes(plan.group_names.size());
  for (int row : plan.rows) ++sizes[plan.groups[row]];
  Texts groups(row_plan.rows());
  for (int row : plan.rows) {
    const int group = plan.groups[row];
    groups[row] = sizes[group] > 1 ? plan.group_names[group] : row_plan.sample_at(row).group;
  }
  return groups;
}

std::string split_table(const RowPlan& row_plan, const SplitPlan& plan, const UsedSplit& first) {
  std::vector<std::pair<std::string, Texts>> columns;
  if (plan.folds > 0) columns.emplace_back("fold", first.folds);
  for (int repeat = 1; repeat < plan.repeats; ++repeat) {
    columns.emplace_back(std::format("repeat_{}", repeat + 1), parts_in_repeat(plan, repeat));
  }
  Texts& validation = columns.emplace_back("validation_fold", Texts(row_plan.rows())).second;
  const Split& last = plan.splits.back();
  for (size_t k = 0; k < last.train.size() && last.fold_count > 0; ++k) {
    if (last.folds[k] >= 0) validation[last.train[k]] = std::to_string(last.folds[k] + 1);
  }
  std::string csv = "path,label,split,group";
  for (const auto& [name, cells] : columns) csv += ',' + name;
  for (int row : plan.rows) {
    if (first.used[row] == 0) continue;
    csv +=
        std::format("\n{},{},{},{}", csv_cell(row_path(row_plan.name(row))),
                    csv_cell(plan.classes[plan.labels[row]]), first.splits[row], plan.groups[row]);
    for (const auto& [name, cells] : columns) csv += ',' + csv_cell(cells[row]);
  }
  return csv + '\n';
}

}  // namespace

Files split_files(const RowPlan& row_plan, const SplitPlan& plan) {
  if (plan.kind == SplitKind::all) return {};
  const Texts parts = parts_in_repeat(plan, 0);
  const Texts none(parts.size());
  UsedSplit first{{},
                  plan.folds > 0 ? none : parts,
                  plan.folds > 0 ? parts : none,
                  group_of_each_row(row_plan, plan)};
  for (const std::string& part : parts) first.used.push_back(!part.empty());
  const StoreLayout layout = row_plan.layout({});
  const auto fill = [&](const H5File& file) {
    file.set_text("rows", key_of_rows(layout.rows, layout.keys));
    file.write("used", first.used);
    file.write("splits", first.splits);
    file.write("folds", first.folds);
    file.write("groups", first.groups);
  };
  return {{"split.csv", split_table(row_plan, plan, first)},
          {"split.h5", checksummed_file(used_split_format, fill)}};
}

std::optional<UsedSplit> read_used_split(const fs::path& folder, const RowLabels& labels,
                                         const std::vector<Fingerprint>& keys) {
  if (!fs::exists(folder / "split.h5")) return std::nullopt;
  const H5File file = open_checksummed(folder / "split.h5", used_split_format);
  if (file.text("rows") != key_of_rows(labels, keys)) return std::nullopt;
  UsedSplit split{file.read<uint8_t>("used"), file.read_texts("splits"), file.read_texts("folds"),
                  file.read_texts("groups")};
  for (size_t size :
       {split.used.size(), split.splits.size(), split.folds.size(), split.groups.size()}) {
    if (size != keys.size()) file.damaged("its lists differ in length");
  }
  return split;
}

}  // namespace chromatex
