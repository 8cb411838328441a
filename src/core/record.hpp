#pragma once

#include <map>
#include <string>
#include <vector>

namespace chromatex {

/// State that outlives the process, as named arrays: what a checkpoint or a model holds.
/// Doubles carry floats and indices exactly.
using Record = std::map<std::string, std::vector<double>>;

template <class Values>
std::vector<double> to_field(const Values& values) {
  return {values.begin(), values.end()};
}

template <class T>
std::vector<T> from_field(const Record& record, const std::string& name) {
  const std::vector<double>& field = record.at(name);
  return {field.begin(), field.end()};
}

}  // namespace chromatex
