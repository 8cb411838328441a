#include "dataset/sample_list.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <map>
#include <tuple>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "core/error.hpp"
#include "core/limits.hpp"
#include "core/text.hpp"
#include "dataset/grouping.hpp"
#include "dataset/numbers.hpp"

namespace chromatex {
namespace {

/// Gives the spellings of one path, such as a.png, b/../a.png and /root/a.png, one key.
class PathKeys {
 public:
  explicit PathKeys(const fs::path& root) : root_((fs::absolute(root / ".")).lexically_normal()) {}

  std::string_view operator()(std::string_view path) {
    if (path.find("../") != std::string_view::npos) {
      path = resolved_.emplace_back((root_ / path).lexically_normal().string());
    }
    if (path.starts_with(root_.native())) path.remove_prefix(root_.native().size());
    return path;
  }

 private:
  fs::path root_;  // ends in a slash
  std::deque<std::string> resolved_;
};

/// macOS writes é as e and an accent, and other systems as one letter. Labels that differ only so
/// all take the first one's spelling.
void unify_accents(std::vector<Sample>& samples) {
  std::unordered_map<std::string, std::string> spellings;
  for (Sample& sample : samples) {
    if (std::ranges::all_of(sample.label, [](uint8_t byte) { return byte < 128; })) continue;
    sample.label = spellings.try_emplace(composed(sample.label), sample.label).first->second;
  }
}

}  // namespace

std::string some_of(std::span<const std::string> names, size_t most) {
  std::vector<std::string> shown;
  for (const std::string& name : names.first(std::min(most, names.size()))) {
    shown.push_back(excerpt(name));
  }
  const size_t more = names.size() - shown.size();
  return joined(shown, ", ") + (more > 0 ? std::format(" and {} more", more) : "");
}

void check_sample_limit(size_t count, const std::string& source) {
  if (count > limits::rows) refuse("{} has more rows than the limit of {}", source, limits::rows);
}

SampleList::SampleList(fs::path root, std::string listing, DataOptions options)
    : options_(std::move(options)) {
  dataset_.root = root.empty() && !listing.empty() ? "." : std::move(root);
  dataset_.listing = std::move(listing);
}

void SampleList::add(Sample sample, std::string_view split) {
  check_sample_limit(splits_.size() + 1, dataset_.listing);
  if (!splits_.emplace_back(split_named(split))) {
    problem_with(sample, std::format("has the split {}. Write train, val or test", excerpt(split)));
  }
  dataset_.samples.push_back(std::move(sample));
}

void SampleList::problem(int line, std::string_view cause) {
  problems_.emplace_back(line, line > 0
                                   ? std::format("{}, line {}: {}", dataset_.listing, line, cause)
                                   : std::string(cause));
}

void SampleList::problem_with(const Sample& sample, std::string_view cause) {
  problem(sample.line, std::format("{} {}", excerpt(sample.path), cause));
}

void SampleList::note_list(std::string_view what, std::span<const std::string> names, size_t most) {
  if (!names.empty()) note("{}: {}.", what, some_of(names, most));
}

void SampleList::remove_lines(const std::vector<int>& lines) {
  if (lines.empty()) return;
  const auto removed = [&](int line) { return std::ranges::binary_search(lines, line); };
  const auto filter = [&](auto& values) {
    std::erase_if(values, [&](auto& value) {
      return removed(dataset_.samples[&value - values.data()].line);
    });
  };
  filter(splits_);
  for (GroupSource& source : group_sources_) filter(source.values);
  std::erase_if(dataset_.samples, [&](const Sample& sample) { return removed(sample.line); });
  std::erase_if(problems_, [&](const auto& problem) { return removed(problem.first); });
}

void SampleList::check_labels() {
  std::unordered_set<std::string_view> seen;
  std::map<std::string, std::string_view> by_lower_case;
  for (const Sample& sample : dataset_.samples) {
    if (sample.label.empty() || !seen.insert(sample.label).second) continue;
    const auto [twin, is_new] = by_lower_case.emplace(lower_case(sample.label), sample.label);
    if (!is_new) {
      note("The labels {} and {} differ only in case, and are two classes.", excerpt(twin->second),
           excerpt(sample.label));
    }
  }
  for (const char* missing : {"na", "n/a", "#n/a", "nan", "null", "?", "-"}) {
    const auto found = by_lower_case.find(missing);
    if (found == by_lower_case.end()) continue;
    note("The label {} is a class like any other.", excerpt(found->second));
  }
  const auto is_annotated = [](const Sample& sample) { return !sample.annotations.empty(); };
  if (seen.empty() && std::ranges::none_of(dataset_.samples, is_annotated)) return;
  for (const Sample& sample : dataset_.samples) {
    if (!sample.label.empty() || !sample.annotations.empty()) continue;
    ++dataset_.unlabelled;
    problem_with(sample, seen.empty() ? "has no annotations. Fill them in, or remove the row"
                         : sample.line > 0
                             ? "has an empty label. Fill it in, or remove the row"
                             : "has no label, since it lies beside the class folders. Move it "
                               "into one, or out of the data set");
  }
}

// Measurements are many numbers, each of them rare. Numbered classes run from 0 or 1 with few gaps.
void SampleList::check_numeric_labels() {
  std::unordered_map<std::string_view, size_t> rows;
  for (const Sample& sample : dataset_.samples) ++rows[sample.label];
  NumberReader reader(',');
  std::vector<double> values;
  size_t single = 0;
  for (const auto& [label, count] : rows) {
    const std::optional<double> value = reader.read(label);
    if (value) values.push_back(*value);
    single += value && count == 1;
  }
  if (values.size() <= 10 || 10 * values.size() < 9 * rows.size()) return;
  const auto [least, most] = std::ranges::minmax(values);
  const bool whole = std::ranges::all_of(values, [](double x) { return x == std::floor(x); });
  const bool numbered = whole && (least == 0 || least == 1) && most < 1.25 * values.size();
  const bool many = values.size() > 30;
  if ((numbered ? 2 : 10) * single > values.size() || (many && !whole)) {
    dataset_.label_problem = std::format(
        "{}: the labels look like measurements, not classes: {} rows have {} different numbers, "
        "from {} to {}. Divide them into classes such as low and high, or choose another column "
        "with --column label=NAME. If each number is a class, put a letter before it",
        dataset_.listing, dataset_.samples.size(), values.size(), least, most);
  } else if (many && !numbered) {
    note(
        "The labels are {} numbers from {} to {}, and each is a class. If they are measurements, "
        "divide them into a few classes.",
        values.size(), least, most);
  }
}

void SampleList::assign_sides() {
  using enum SplitName;
  const auto count = [&](SplitName name) { return std::ranges::count(splits_, name); };
  const auto trains = count(train), validations = count(validation), tests = count(test);
  if (trains + validations + tests == 0) return;
  const bool complete = size_t(trains + validations + tests) == splits_.size();
  if (complete && validations + tests == 0) {
    return note("All rows are marked as training data, so chromatex makes the split.");
  }
  if (complete && trains == 0 && (validations == 0 || tests == 0)) {
    problem(dataset_.samples[0].line, "the split leaves nothing to train on. Mark some as train");
  } else if (validations > 0) {
    note("{}", tests > 0 ? "The validation set joins the training set, which is cross-validated."
                         : "There is no test set, so the validation set serves as one.");
  }
  for (size_t i = 0; i < splits_.size(); ++i) {
    Sample& sample = dataset_.samples[i];
    if (splits_[i] == none) {
      problem_with(sample, sample.line > 0
                               ? "has an empty split. Fill in the column for all rows, or for none"
                               : "lies outside the train and test folders. Move it into one, or "
                                 "out of the data set");
    }
    const bool tested = splits_[i] == test || (splits_[i] == validation && tests == 0);
    sample.side = tested ? Side::test : Side::train;
  }
}

void SampleList::resolve_repeats(Repeats repeats) {
  std::vector<Sample>& samples = dataset_.samples;
  // Sorting makes neighbours of the mentions of a path, and among them of those with one mask and
  // one file of annotations.
  struct Mention {
    size_t hash;
    std::string_view path;
    std::pair<std::string_view, std::string_view> mask;  // with the annotations
    size_t row;
  };
  PathKeys key(dataset_.root);
  std::vector<Mention> mentions;
  mentions.reserve(samples.size());
  for (size_t row = 0; row < samples.size(); ++row) {
    const std::string_view path = key(samples[row].path);
    mentions.push_back({std::hash<std::string_view>()(path),
                        path,
                        {key(samples[row].mask), key(samples[row].annotations)},
                        row});
  }
  std::ranges::sort(mentions, [](const Mention& a, const Mention& b) {
    return std::tie(a.hash, a.path, a.mask, a.row) < std::tie(b.hash, b.path, b.mask, b.row);
  });

  std::vector<bool> dropped(samples.size());
  std::vector<std::pair<size_t, size_t>> joined;  // a row, and the first of its image
  size_t image = 0, region = 0;                   // where the current path and mask began
  bool other_side_seen = false;
  for (size_t i = 1; i < mentions.size(); ++i) {
    if (mentions[i].path != mentions[image].path) image = i;
    if (image == i || mentions[i].mask != mentions[region].mask) {
      region = i;
      other_side_seen = false;
    }
    if (image == i) continue;
    const Sample &first = samples[mentions[region].row], &again = samples[mentions[i].row];
    const auto conflict = [&](const char* what, const std::string& here, const std::string& there) {
      problem_with(again, std::format("has two {}: {} here and {} on line {}. Keep one", what,
                                      excerpt(here), excerpt(there), first.line));
    };
    // An exported table has no masks, but shows regions of one image by their group.
    const bool may_differ = repeats == Repeats::share_group_with_any_labels ||
                            (repeats == Repeats::share_group && again.group == again.path);
    if (first.label != again.label && !may_differ) {
      conflict("labels", again.label, first.label);
    } else if (first.group != again.group && repeats != Repeats::share_group_with_any_labels) {
      conflict("groups", again.group, first.group);
    } else if (region == i || repeats != Repeats::count_once) {
      joined.emplace_back(mentions[i].row, mentions[image].row);
    } else {
      // A copy across the user's split stays, to be counted with the other leaks.
      dropped[mentions[i].row] = first.side == again.side || std::exchange(other_side_seen, true);
    }
  }
  for (const auto& [row, first] : joined) {
    if (samples[first].group.empty()) samples[first].group = samples[first].path;
    if (samples[row].group.empty()) samples[row].group = samples[first].group;
  }

  const size_t first_dropped = std::find(dropped.begin(), dropped.end(), true) - dropped.begin();
  if (first_dropped == samples.size()) return;
  const Sample example = samples[first_dropped];
  const size_t count =
      std::erase_if(samples, [&](const Sample& sample) { return dropped[&sample - &samples[0]]; });
  note("An image that is listed twice counts once. Repeats left out: {}, such as {} on line {}.",
       count, excerpt(example.path), example.line);
}

Dataset SampleList::finish(Repeats repeats) && {
  unify_accents(dataset_.samples);
  if (!options_.group_pattern.empty()) {
    group_sources_.push_back(group_by_pattern(options_.group_pattern, dataset_.samples, *this));
  }
  if (!group_sources_.empty()) bind_groups(dataset_.samples, group_sources_, *this);
  check_labels();
  if (!dataset_.listing.empty()) check_numeric_labels();
  assign_sides();
  if (repeats != Repeats::unchecked) resolve_repeats(repeats);
  suggest_group_pattern(dataset_.samples, *this);
  std::ranges::stable_sort(problems_, {}, [](const auto& problem) { return problem.first; });
  for (auto& [line, text] : problems_) dataset_.problems.push_back(std::move(text));
  if (dataset_.samples.empty() && dataset_.problems.empty()) {
    refuse("{} has no rows below its header", dataset_.listing);
  }
  return std::move(dataset_);
}

}  // namespace chromatex
