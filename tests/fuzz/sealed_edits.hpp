#pragma once

#include <fuzzer/FuzzedDataProvider.h>

#include <algorithm>
#include <map>

#include "fuzz/harness.hpp"
#include "store/checksummed_file.hpp"

namespace chromatex {

/// A file's datasets, to be edited at random and then sealed, so that the edits get past the
/// checksum to the code that reads them.
struct SealedContent {
  std::map<std::string, std::vector<double>> numbers;
  std::map<std::string, std::vector<std::string>> texts;
  std::map<std::string, size_t> widths;  // of the numbers that form a table

  fs::path edited(FuzzedDataProvider& choices, Format format) && {
    const bool breaks_bytes = choices.ConsumeIntegralInRange(0, 255) == 77;
    while (!breaks_bytes && choices.remaining_bytes() > 0) {
      if (choices.ConsumeBool()) {
        edit(choices, texts, [&] { return choices.ConsumeRandomLengthString(60); });
      } else {
        edit(choices, numbers, [&] {
          double value = choices.ConsumeIntegral<int8_t>();
          if (choices.ConsumeBool()) choices.ConsumeData(&value, sizeof value);
          return value;
        });
      }
    }
    std::string bytes = checksummed_file(format, [&](const H5File& file) { write(file); });
    while (choices.remaining_bytes() > 0) {
      bytes[choices.ConsumeIntegralInRange<size_t>(0, bytes.size() - 1)] ^=
          choices.ConsumeIntegral<char>();
    }
    return process_file("sealed.h5", bytes);
  }

 private:
  static void edit(FuzzedDataProvider& choices, auto& datasets, const auto& new_value) {
    if (datasets.empty()) return;
    const auto dataset =
        std::next(datasets.begin(), choices.ConsumeIntegralInRange<size_t>(0, datasets.size() - 1));
    auto& values = dataset->second;
    const int way = choices.ConsumeIntegralInRange(0, 9);
    if (way == 0) {
      datasets.erase(dataset);
    } else if (way == 1 || values.empty()) {
      values.resize(choices.ConsumeIntegralInRange<size_t>(0, 40));
    } else {
      values[choices.ConsumeIntegralInRange<size_t>(0, values.size() - 1)] = new_value();
    }
  }

  void write(const H5File& file) const {
    file.set_text("input", "images");
    file.set_text("root", "");
    for (const auto& [name, values] : texts) file.write(name, values);
    for (const auto& [name, values] : numbers) {
      if (!widths.contains(name)) {
        file.write(name, values);
        continue;
      }
      Matrix<double> table(values.size() / widths.at(name), widths.at(name));
      std::copy_n(values.begin(), table.values().size(), table.data());
      file.write(name, table);
    }
  }
};

}  // namespace chromatex
