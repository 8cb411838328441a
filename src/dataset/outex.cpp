#include <algorithm>
#include <charconv>
#include <format>
#include <functional>
#include <map>
#include <set>
#include <sstream>

#include "core/error.hpp"
#include "core/limits.hpp"
#include "core/text.hpp"
#include "dataset/layouts.hpp"
#include "dataset/line_reader.hpp"
#include "dataset/sample_list.hpp"

namespace chromatex {
namespace {

std::optional<size_t> whole_number(std::string_view word) {
  size_t number = 0;
  const auto [end, error] = std::from_chars(word.begin(), word.end(), number);
  return error == std::errc() && end == word.end() ? std::optional(number) : std::nullopt;
}

using TakeEntry = std::function<void(const std::string& name, size_t label, int line)>;

// An Outex list holds a count, then entries of `width` words that start with a name and a label.
void read_outex_list(const fs::path& file, size_t width, const TakeEntry& take) {
  std::optional<size_t> count;
  size_t words = 0;
  std::string name;
  LineReader lines(file, limits::manifest_bytes);
  const auto number = [&](const std::string& word, const char* what) {
    const auto value = whole_number(word);
    if (!value) {
      refuse("{}, line {}: an Outex list has {} here, not {}", lines.name(), lines.number(), what,
             excerpt(word));
    }
    return *value;
  };
  while (lines.next()) {
    std::istringstream line{std::string(lines.text())};
    for (std::string word; line >> word;) {
      if (!count) {
        count = number(word, "the number of its entries");
        check_sample_limit(*count, lines.name());
        continue;
      }
      const size_t place = words++ % width;
      if (place == 0) name = word;
      if (place == 1) take(name, number(word, "the number of a class"), lines.number());
    }
  }
  if (!count) refuse("{} is empty", lines.name());
  if (words != *count * width) {
    refuse("{}, line {}: the list announces {} entries, and ends after {}{}", lines.name(),
           lines.number(), *count, words / width, words % width ? " and part of another" : "");
  }
}

std::map<size_t, std::string> read_class_names(const fs::path& file) {
  std::map<size_t, std::string> names;
  std::set<std::string> taken;
  read_outex_list(file, 3, [&](std::string name, size_t label, int line) {
    while (!taken.insert(name).second) name += std::format(" ({})", label);
    if (!names.emplace(label, name).second) {
      refuse("{}, line {}: class {} is named twice", file.string(), line, label);
    }
  });
  return names;
}

bool is_present(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

bool holds_outex_lists(const fs::path& folder) {
  return is_present(folder / "train.txt") || is_present(folder / "test.txt");
}

SampleList read_outex_problem(const fs::path& suite, const fs::path& problem,
                              const DataOptions& options) {
  SampleList list(suite, (problem / "train.txt").string() + " or test.txt", options);
  const bool named = is_present(problem / "classes.txt");
  std::map<size_t, std::string> names;
  if (named) names = read_class_names(problem / "classes.txt");
  size_t entries = 0;
  for (const std::string side : {"train", "test"}) {
    const fs::path file = problem / (side + ".txt");
    read_outex_list(file, 2, [&](const std::string& name, size_t label, int line) {
      ++entries;
      if (named && !names.contains(label)) {
        return list.problem(0, std::format("{}, line {}: class {} is not in classes.txt",
                                           file.string(), line, label));
      }
      const std::string class_name = named ? names[label] : std::to_string(label);
      list.add({.path = "images/" + name, .label = class_name, .line = line}, side);
    });
  }
  if (entries == 0) refuse("the lists in {} name no images", problem.string());
  return list;
}

}  // namespace

std::optional<Dataset> read_outex(const fs::path& folder, const DataOptions& options) {
  constexpr auto repeats = Repeats::count_once;
  std::error_code error;
  if (holds_outex_lists(folder) && is_present(folder / "../images")) {
    const fs::path place = fs::canonical(folder, error);
    if (whole_number(place.filename().native())) {
      return read_outex_problem(place.parent_path(), folder, options).finish(repeats);
    }
  }
  if (!is_present(folder / "images")) return std::nullopt;
  std::set<fs::path> problems;
  for (const fs::path& entry : fs::directory_iterator(folder, error)) {
    if (whole_number(entry.filename().native()) && holds_outex_lists(entry)) problems.insert(entry);
  }
  if (problems.empty()) return std::nullopt;
  SampleList list = read_outex_problem(folder, *problems.begin(), options);
  if (problems.size() > 1) {
    list.note("This is the first of {} problems. For another, give its folder, such as {}/.",
              problems.size(), problems.rbegin()->filename().string());
  }
  return std::move(list).finish(repeats);
}

}  // namespace chromatex
