#pragma once

#include <string>
#include <vector>

#include "dataset/dataset.hpp"
#include "support/support.hpp"

namespace chromatex {

using Lines = std::vector<std::string>;

/// "path|label|side", then the group and the mask where there are any.
inline Lines described(const Dataset& dataset) {
  Lines lines;
  for (const Sample& sample : dataset.samples) {
    std::string line = sample.path + "|" + sample.label + "|";
    if (sample.side != Side::unassigned) line += sample.side == Side::train ? "train" : "test";
    if (!sample.group.empty()) line += "|group " + sample.group;
    if (!sample.mask.empty()) line += "|mask " + sample.mask;
    lines.push_back(line);
  }
  return lines;
}

/// The same, for a data set that must have no problems.
inline Lines accepted(const Dataset& dataset) {
  EXPECT_EQ(dataset.problems, Lines());
  return described(dataset);
}

/// Matches text that holds all the parts.
template <class... Parts>
testing::Matcher<const std::string&> says(Parts... parts) {
  return testing::AllOf(testing::HasSubstr(parts)...);
}

inline std::string repeated(const std::string& text, size_t count) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

}  // namespace chromatex
