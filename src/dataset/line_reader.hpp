#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/files.hpp"

namespace chromatex {

/// Streams a UTF-8 file whose lines end in LF, CRLF or CR. Refuses other encodings.
class LineReader {
 public:
  static constexpr size_t longest_line = size_t{64} << 20;

  explicit LineReader(const fs::path& path, size_t size_limit = SIZE_MAX);

  /// Moves to the next line, if there is one.
  bool next();
  /// The line without its ending or a byte-order mark. It is valid until next().
  std::string_view text() const { return text_; }
  int number() const { return number_; }
  const std::string& name() const { return name_; }
  size_t file_size() const { return size_; }

 private:
  bool read_more();

  std::string name_;
  File file_;
  size_t size_;
  size_t offset_ = 0;  // of the first byte not yet in the buffer
  std::string buffer_;
  size_t start_ = 0;  // of the next line in the buffer
  size_t feed_ = 0;   // the buffer has no LF from start_ up to here
  std::string_view text_;
  int number_ = 0;
};

}  // namespace chromatex
