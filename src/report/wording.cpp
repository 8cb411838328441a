#include "report/wording.hpp"

#include <cctype>
#include <cmath>
#include <format>

namespace chromatex {
namespace {

std::string split_words(const Result& result) {
  const char* unit = unit_of(result);
  const std::string tested = counted(result.test, unit);
  if (result.split == "all") return std::format("Each of the {} was a query against all.", tested);
  if (result.split == "folds") {
    return std::format("In {}-fold cross-validation, each of the {} was held out once.",
                       result.folds, tested);
  }
  return std::format(
      "{} held out {} for testing{}, and left {} for training.",
      result.split == "own" ? "The data's own split" : "A seeded random split within each class",
      tested, result.task == Task::retrieve ? ", as queries" : "", with_commas(result.train));
}

std::string independence_words(const Result& result) {
  if (result.ignore_groups || result.test_groups >= result.test) {
    return std::format("The rate assumes that every {} is independent.", unit_of(result));
  }
  return std::format(
      "The test {}s form {}{}; the rate assumes that groups are independent.", unit_of(result),
      counted(result.test_groups, "group"),
      result.split == "made" || result.split == "folds" ? ", each held out whole" : "");
}

}  // namespace

std::string percent(std::optional<double> share, int decimals) {
  return share && std::isfinite(*share) ? std::format("{:.{}f}%", 100 * *share, decimals) : "–";
}

std::string with_commas(size_t number) {
  return number < 1000 ? std::to_string(number)
                       : std::format("{},{:03}", with_commas(number / 1000), number % 1000);
}

std::string counted(size_t number, std::string_view noun) {
  const char* ending = number == 1 ? "" : noun.ends_with('s') ? "es" : "s";
  return std::format("{} {}{}", with_commas(number), noun, ending);
}

std::string capitalised(std::string text) {
  text[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(text[0])));
  return text;
}

const char* rate_name(Task task) { return task == Task::classify ? "accuracy" : "precision"; }

std::string rate_words(Task task, int top) {
  return task == Task::retrieve && top > 0 ? std::format("precision at {}", top) : rate_name(task);
}

std::string interval_words(const std::optional<Interval>& interval) {
  if (!interval) return "too few groups to tell";
  return percent(interval->low, 1) + " to " + percent(interval->high, 1);
}

std::string search_title(const std::string& search) {
  if (search == "none") return "All features";
  return search == "sfs" ? "SFS" : search == "sffs" ? "SFFS" : "ACO";
}

const char* unit_of(const Result& result) {
  return result.tiled ? "tile" : result.from_table ? "row" : "image";
}

std::string protocol_words(const Result& result) {
  return split_words(result) + " " + independence_words(result);
}

}  // namespace chromatex
