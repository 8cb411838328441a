#include "api/planning/used_split.hpp"

#include "parallel/shared_work.hpp"
#include "report/tables.hpp"
#include "store/checksummed_file.hpp"

namespace chromatex {
namespace {

constexpr Format used_split_format{"chromatex used split", 1};

using Texts = std::vector<std::string>;

std::string key_of_rows(const RowLabels& labels, const std::vector<Fingerprint>& keys) {
  return Fingerprint::of(keys, labels.paths, labels.labels, labels.groups, labels.splits).hex();
}

/// For each of `rows`, the outer fold that tests it in this repeat, or else its side.
Texts parts_in_repeat(const SplitPlan& plan, int repeat, Range rows) {
  Texts parts(rows.size());
  const auto mark = [&](const Indices& side, const std::string& part) {
    for (int row : side) {
      if (row - rows.begin < rows.size()) parts[row - rows.begin] = part;
    }
  };
  for (const Split& split : plan.splits) {
    if (split.repeat != repeat) continue;
    mark(split.test, plan.folds > 0 ? split.name : "test");
    if (plan.folds == 0) mark(split.train, "train");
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

/// The lines of split.csv for these rows.
std::string split_lines(const RowPlan& row_plan, const SplitPlan& plan, Range rows) {
  std::vector<Texts> repeats;
  for (int repeat = 0; repeat < plan.repeats; ++repeat)
    repeats.push_back(parts_in_repeat(plan, repeat, rows));
  Indices validation(row_plan.rows(), -1);
  const Split& last = plan.splits.back();
  for (size_t k = 0; k < last.train.size() && last.fold_count > 0; ++k)
    validation[last.train[k]] = last.folds[k];
  std::string csv;
  for (size_t k = 0, row = rows.begin; row < rows.end; ++k, ++row) {
    if (repeats[0][k].empty()) continue;
    csv += std::format("{},{},{},{}", csv_cell(row_path(row_plan.name(row))),
                       csv_cell(plan.classes[plan.labels[row]]),
                       plan.folds > 0 ? "" : repeats[0][k], plan.groups[row]);
    for (const Texts& parts : repeats | std::views::drop(plan.folds > 0 ? 0 : 1))
      csv += ',' + csv_cell(parts[k]);
    csv += validation[row] < 0 ? ",\n" : std::format(",{}\n", validation[row] + 1);
  }
  return csv;
}

std::string encode_used_split(const RowPlan& row_plan, const SplitPlan& plan) {
  const Texts parts = parts_in_repeat(plan, 0, {0, row_plan.rows()});
  const Texts none(parts.size());
  std::vector<uint8_t> used;
  for (const std::string& part : parts) used.push_back(!part.empty());
  const StoreLayout layout = row_plan.layout({});
  return checksummed_file(used_split_format, [&](const H5File& file) {
    file.set_text("rows", key_of_rows(layout.rows, layout.keys));
    file.write("used", used);
    file.write("splits", plan.folds > 0 ? none : parts);
    file.write("folds", plan.folds > 0 ? parts : none);
    file.write("groups", group_of_each_row(row_plan, plan));
  });
}

}  // namespace

Files split_files(const Communicator& comm, const RowPlan& row_plan, const SplitPlan& plan) {
  if (plan.kind == SplitKind::all) return {};
  const std::string lines = comm.gather(
      agreed(comm, [&] { return split_lines(row_plan, plan, comm.share(row_plan.rows())); }));
  Files files;
  comm.on_root([&] {
    std::string header = plan.folds > 0 ? "path,label,split,group,fold" : "path,label,split,group";
    for (int repeat = 2; repeat <= plan.repeats; ++repeat)
      header += std::format(",repeat_{}", repeat);
    files["split.csv"] = header + ",validation_fold\n" + lines;
    files["split.h5"] = encode_used_split(row_plan, plan);
  });
  return files;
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
