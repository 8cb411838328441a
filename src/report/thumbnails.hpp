#pragma once

#include <flat_map>
#include <span>

#include "report/markup.hpp"
#include "report/report.hpp"

namespace chromatex {

/// The thumbnails of one page. Each row's picture is read once, on all threads.
class Thumbnails {
 public:
  /// `segmented` rows also get their segments, if the evidence has a segmentation.
  Thumbnails(const Evidence& evidence, std::span<const int> rows, std::span<const int> segmented);

  /// The row's thumbnail above `caption`. `kind` is a class of the style sheet.
  Markup card(int row, const Markup& caption, const char* kind = "") const;
  /// The last part of the row's path, in small print.
  Markup file_name(int row) const;
  /// Each segmented row beside its segments; empty if there are none.
  Markup segment_pairs() const;

 private:
  struct Entry {
    bool segmented = false;
    std::string picture;  // JPEG in base 64; empty if unreadable
    std::string segments;
  };

  const Evidence& evidence_;
  std::flat_map<int, Entry> rows_;
};

}  // namespace chromatex
