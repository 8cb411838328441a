#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/packet.hpp"

namespace chromatex {

/// Named arrays of numbers: the form in which a checkpoint or a model holds state on disk.
/// Doubles hold floats and indices exactly.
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

/// Anything that pack() takes, for a checkpoint. The fields have no names, so the checkpoint key
/// must change whenever the type does.
template <class T>
Record to_record(const T& value) {
  const std::string bytes = pack(value);
  Record record{{"packed", std::vector<double>(bytes.size() / sizeof(double) + 1)}};
  bytes.copy(reinterpret_cast<char*>(record["packed"].data()), bytes.size());
  return record;
}

template <class T>
T from_record(const Record& record) {
  const std::vector<double>& words = record.at("packed");
  return unpack<T>({reinterpret_cast<const char*>(words.data()), words.size() * sizeof(double)});
}

}  // namespace chromatex
