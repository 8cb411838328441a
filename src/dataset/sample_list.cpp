#include "dataset/sample_list.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <deque>
#include <format>
#include <map>
#include <memory>
#include <tuple>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "core/error.hpp"
#include "core/limits.hpp"
#include "core/text.hpp"
#include "dataset/text_file.hpp"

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

/// macOS writes é as e and an accent, and other systems as one letter. Names that differ only so
/// all take the first one's spelling.
void unify_accents(std::vector<Sample>& samples, std::string Sample::* field) {
  std::unordered_map<std::string, std::string> spellings;
  for (Sample& sample : samples) {
    std::string& name = sample.*field;
    if (std::ranges::all_of(name, [](unsigned char byte) { return byte < 128; })) continue;
    const std::unique_ptr<uint8_t, void (*)(void*)> composed(
        utf8proc_NFC(reinterpret_cast<const uint8_t*>(name.c_str())), std::free);
    if (composed)
      name = spellings.try_emplace(reinterpret_cast<char*>(composed.get()), name).first->second;
  }
}

}  // namespace

std::optional<SplitName> split_named(std::string_view word) {
  using enum SplitName;
  static const std::map<std::string, SplitName> names{
      {"train", train},    {"training", train},   {"learn", train},           {"learning", train},
      {"val", validation}, {"valid", validation}, {"validation", validation}, {"dev", validation},
      {"test", test},      {"testing", test},     {"holdout", test},          {"heldout", test},
      {"eval", test},      {"evaluation", test},  {"validate", validation}};
  if (word.empty()) return none;
  std::string name = lower_case(word);
  std::erase_if(name, [](char letter) { return letter == ' ' || letter == '_' || letter == '-'; });
  if (name.ends_with("set")) name.resize(name.size() - 3);
  const auto found = names.find(name);
  return found == names.end() ? std::nullopt : std::optional(found->second);
}

void check_sample_limit(size_t count, const std::string& source) {
  if (count > limits::rows) refuse("{} has more rows than the limit of {}", source, limits::rows);
}

SampleList::SampleList(fs::path root, std::string listing) {
  dataset_.root = root.empty() ? "." : std::move(root);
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

void SampleList::note(std::string_view text) {
  const std::string& source = dataset_.listing.empty() ? dataset_.root.native() : dataset_.listing;
  dataset_.notes.push_back(std::format("{}: {}", source, text));
}

void SampleList::check_labels() {
  std::unordered_set<std::string_view> seen;
  std::map<std::string, std::string_view> by_lower_case;
  for (const Sample& sample : dataset_.samples) {
    if (sample.label.empty() || !seen.insert(sample.label).second) continue;
    const auto [twin, is_new] = by_lower_case.emplace(lower_case(sample.label), sample.label);
    if (!is_new) {
      note(std::format("the labels {} and {} differ only in case, and are two classes",
                       excerpt(twin->second), excerpt(sample.label)));
    }
  }
  for (const char* missing : {"na", "n/a", "#n/a", "nan", "null", "?", "-"}) {
    const auto found = by_lower_case.find(missing);
    if (found == by_lower_case.end()) continue;
    note(std::format("the label {} is a class like any other", excerpt(found->second)));
  }
  if (seen.empty()) return;
  for (const Sample& sample : dataset_.samples) {
    if (!sample.label.empty()) continue;
    ++dataset_.unlabelled;
    problem_with(sample, sample.line > 0
                             ? "has an empty label. Fill it in, or remove the row"
                             : "has no label, since it lies beside the class folders. Move it "
                               "into one, or out of the data set");
  }
}

void SampleList::assign_sides() {
  using enum SplitName;
  const auto count = [&](SplitName name) { return std::ranges::count(splits_, name); };
  const auto trains = count(train), validations = count(validation), tests = count(test);
  if (trains + validations + tests == 0) return;
  const bool complete = size_t(trains + validations + tests) == splits_.size();
  if (complete && validations + tests == 0) {
    return note("all is marked as training data, so the split is made here");
  }
  if (complete && trains == 0 && (validations == 0 || tests == 0)) {
    problem(dataset_.samples[0].line, "the split leaves nothing to train on. Mark some as train");
  } else if (validations > 0) {
    note(tests > 0 ? "the validation set joins the training set, which is cross-validated"
                   : "there is no test set, so the validation set serves as one");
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

void SampleList::settle_repeats(Repeats repeats) {
  std::vector<Sample>& samples = dataset_.samples;
  // Sorted so, the mentions of a path are neighbours, and within them those with one mask.
  struct Mention {
    size_t hash;
    std::string_view path, mask;
    size_t row;
  };
  PathKeys key(dataset_.root);
  std::vector<Mention> mentions;
  mentions.reserve(samples.size());
  for (size_t row = 0; row < samples.size(); ++row) {
    const std::string_view path = key(samples[row].path);
    mentions.push_back({std::hash<std::string_view>()(path), path, key(samples[row].mask), row});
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
    const bool exported_region = repeats == Repeats::same_source && again.group == again.path;
    if (first.label != again.label && !exported_region) {
      conflict("labels", again.label, first.label);
    } else if (first.group != again.group) {
      conflict("groups", again.group, first.group);
    } else if (region == i || repeats == Repeats::same_source) {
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
  note(std::format("an image listed twice counts once; repeats left out: {}, such as {} on line {}",
                   count, excerpt(example.path), example.line));
}

Dataset SampleList::finish(Repeats repeats) && {
  for (const auto field : {&Sample::label, &Sample::group}) unify_accents(dataset_.samples, field);
  check_labels();
  assign_sides();
  if (repeats != Repeats::impossible) settle_repeats(repeats);
  std::ranges::stable_sort(problems_, {}, [](const auto& problem) { return problem.first; });
  for (auto& [line, text] : problems_) dataset_.problems.push_back(std::move(text));
  if (dataset_.samples.empty() && dataset_.problems.empty()) {
    refuse("{} has no rows below its header", dataset_.listing);
  }
  return std::move(dataset_);
}

}  // namespace chromatex
