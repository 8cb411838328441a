#include "dataset/grouping.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <regex>
#include <unordered_map>
#include <unordered_set>

#include "core/disjoint_sets.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace chromatex {
namespace {

/// For each value, the first row that has it. Empty values give -1.
std::vector<int> first_rows_of(std::span<const std::string> values) {
  std::unordered_map<std::string, int> firsts;
  std::vector<int> rows;
  for (const std::string& value : values) {
    const int row = static_cast<int>(rows.size());
    rows.push_back(value.empty() ? -1 : firsts.try_emplace(composed(value), row).first->second);
  }
  return rows;
}

size_t count_values(std::span<const int> first_rows) {
  size_t count = 0;
  for (size_t row = 0; row < first_rows.size(); ++row) count += first_rows[row] == int(row);
  return count;
}

/// Whether each class has one value at most. No split could then keep the values apart.
bool follows_labels(std::span<const int> first_rows, std::span<const Sample> samples) {
  std::unordered_map<std::string_view, int> by_label;
  for (size_t row = 0; row < samples.size(); ++row) {
    const int first = first_rows[row];
    if (first < 0 || by_label.emplace(samples[row].label, first).first->second != first)
      return false;
  }
  return true;
}

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool is_letter(char letter) { return (letter | 32) >= 'a' && (letter | 32) <= 'z'; }

/// A regular expression, and a fast function that gives its capture or an empty text.
struct StemRule {
  std::string pattern;
  std::function<std::string_view(std::string_view path)> stem;
};

/// The file's name without its last `parts` parts, as in SLIDE_3_7.png.
StemRule leading_stem(char mark, int parts) {
  return {std::format("([^/]+)({0}[^{0}/]+){{{1}}}$", mark, parts), [=](std::string_view path) {
            path.remove_prefix(path.rfind('/') + 1);
            for (int part = 0; part < parts; ++part) {
              const size_t at = path.rfind(mark);
              path = path.substr(0, at == path.npos || at + 1 == path.size() ? 0 : at);
            }
            return path;
          }};
}

/// The number after a word, as in x_HE-07_row3.png. One that ends the name only counts the files.
StemRule number_after(const std::string& word) {
  return {word + "(\\d+)", [=](std::string_view path) -> std::string_view {
            for (size_t at = 0; (at = path.find(word, at)) != path.npos; ++at) {
              const std::string_view rest = path.substr(at + word.size());
              const size_t digits = rest.find_first_not_of("0123456789");
              if (digits > 0) return digits == rest.rfind('.') ? "" : rest.substr(0, digits);
            }
            return "";
          }};
}

StemRule parent_folder() {
  return {"([^/]+)/[^/]+$", [](std::string_view path) {
            path = path.substr(0, path.contains('/') ? path.rfind('/') : 0);
            path.remove_prefix(path.rfind('/') + 1);
            return split_named(path) ? "" : path;
          }};
}

std::vector<StemRule> stem_rules(std::string_view example) {
  std::vector<StemRule> rules;
  const std::string name(example.substr(example.rfind('/') + 1));
  for (auto start = name.begin();
       (start = std::find_if(start, name.end(), is_letter)) != name.end();) {
    const auto end = std::find_if_not(start, name.end(), is_letter);
    const auto number = end + (end != name.end() && (*end == '_' || *end == '-'));
    const bool names_a_part = is_among(
        lower_case(std::string(start, end)),
        "row col column r c x y z w h tile patch crop frame level mag img image aug rot ch");
    if (number != name.end() && is_digit(*number) && !names_a_part) {
      rules.push_back(number_after({start, number}));
    }
    start = end;
  }
  for (const char mark : {'_', '-'}) {
    for (int parts = 1; parts <= 5; ++parts) rules.push_back(leading_stem(mark, parts));
  }
  rules.push_back(parent_folder());
  return rules;
}

/// The number of stems, or 0 unless every path has one and some class has three or more.
size_t count_stems(const StemRule& rule, std::span<const Sample> samples) {
  std::unordered_map<std::string_view, std::unordered_set<std::string_view>> by_label;
  std::unordered_set<std::string_view> stems;
  bool divides_a_class = false;
  for (const Sample& sample : samples) {
    const std::string_view stem = rule.stem(sample.path);
    if (stem.empty()) return 0;
    stems.insert(stem);
    if (divides_a_class) continue;
    by_label[sample.label].insert(stem);
    divides_a_class = by_label[sample.label].size() >= 3;
  }
  return divides_a_class ? stems.size() : 0;
}

}  // namespace

GroupSource group_by_pattern(const std::string& pattern, std::span<const Sample> samples,
                             SampleList& list) {
  std::regex expression;
  try {
    expression.assign(pattern);
  } catch (const std::regex_error& error) {
    refuse("--group-pattern {} is not a regular expression: {}", excerpt(pattern), error.what());
  }
  if (expression.mark_count() == 0) {
    refuse(
        "--group-pattern {} captures nothing. Put parentheses around the part that names the "
        "group, as in 'patient(\\d+)'",
        excerpt(pattern));
  }
  GroupSource source{"pattern"};
  for (const Sample& sample : samples) {
    std::string& group = source.values.emplace_back();
    std::smatch match;
    // The matcher recurses for each letter, and a table's cell may be of any length.
    if (sample.path.size() > 4096 || !std::regex_search(sample.path, match, expression)) continue;
    for (size_t capture = 1; capture < match.size() && group.empty(); ++capture) {
      group = match[capture];
    }
    if (!is_text(group)) group.clear();
  }
  if (!samples.empty() && std::ranges::all_of(source.values, &std::string::empty)) {
    refuse(
        "--group-pattern {} matches none of the paths, such as {}. In a shell, put the pattern "
        "in single quotes",
        excerpt(pattern), excerpt(samples[0].path));
  }
  for (size_t row = 0; row < samples.size(); ++row) {
    if (!source.values[row].empty()) continue;
    list.problem(samples[row].line, std::format("{} does not match --group-pattern {}",
                                                excerpt(samples[row].path), excerpt(pattern)));
  }
  return source;
}

void bind_groups(std::span<Sample> samples, std::span<const GroupSource> sources,
                 SampleList& list) {
  DisjointSets sets(samples.size());
  std::multimap<size_t, const GroupSource*> used;  // by their number of values
  std::vector<std::string> guessed;
  for (const GroupSource& source : sources) {
    const std::vector<int> firsts = first_rows_of(source.values);
    const size_t count = count_values(firsts);
    if (count == 0) continue;
    if (source.by_name && follows_labels(firsts, samples)) {
      list.note(
          "The column {} does not group the rows, since it has one value in each class. A "
          "rate says nothing about other values of it.",
          excerpt(source.name));
      continue;
    }
    for (size_t row = 0; row < firsts.size(); ++row) {
      if (firsts[row] >= 0) sets.join(int(row), firsts[row]);
    }
    used.emplace(count, &source);
    if (source.by_name) guessed.push_back(source.name);
  }

  // A group takes its name from the coarsest source.
  std::vector<std::string> names(samples.size());
  size_t groups = 0;
  for (const auto& [count, source] : used) {
    for (size_t row = 0; row < samples.size(); ++row) {
      std::string& name = names[sets.root(int(row))];
      if (!name.empty() || source->values[row].empty()) continue;
      name = (used.size() > 1 ? source->name + ' ' : "") + source->values[row];
      ++groups;
    }
  }
  for (size_t row = 0; row < samples.size(); ++row) {
    if (const std::string& name = names[sets.root(int(row))]; !name.empty())
      samples[row].group = name;
  }
  if (guessed.empty()) return;
  list.note(
      "Rows with the same {} stay together, which gives {} group{}. To choose other "
      "columns, add --column group=NAME.",
      some_of(guessed, 8), groups, groups == 1 ? "" : "s");
}

void suggest_group_pattern(std::span<const Sample> samples, SampleList& list) {
  if (samples.empty() || samples[0].label.empty()) return;
  if (std::ranges::any_of(samples, [](const Sample& one) { return !one.group.empty(); })) return;
  samples = samples.first(std::min<size_t>(samples.size(), 20'000));
  // The rule with the fewest stems is the safest, if a stem has at least two files on average.
  std::optional<StemRule> best;
  size_t fewest = samples.size() / 2 + 1;
  for (StemRule& rule : stem_rules(samples[0].path)) {
    const size_t count = count_stems(rule, samples);
    if (count == 0 || count >= fewest) continue;
    fewest = count;
    best = std::move(rule);
  }
  if (!best) return;
  list.note(
      "Paths share parts such as {}, as tiles of one source do. If such images belong "
      "together, the rate is too good without --group-pattern '{}'.",
      excerpt(best->stem(samples[0].path)), best->pattern);
}

}  // namespace chromatex
