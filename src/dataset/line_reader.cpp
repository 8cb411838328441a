#include "dataset/line_reader.hpp"

#include <algorithm>
#include <limits>

#include "core/error.hpp"
#include "core/text.hpp"

namespace chromatex {
namespace {

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

[[noreturn]] void refuse_encoding(const std::string& name, int line, std::string_view bytes) {
  const char* cause = "a character in another encoding, such as Windows-1252";
  if (bytes.starts_with("PK\3\4") || bytes.starts_with("\xD0\xCF\x11\xE0")) {
    cause = "the start of a workbook or an archive";
  } else if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
    cause = "the byte-order mark of UTF-16 or UTF-32";
  } else if (bytes.find('\0') != std::string_view::npos) {
    cause = "zero bytes, as UTF-16 and binary files do";
  }
  refuse(
      "{}, line {}: this is not UTF-8 text: it holds {}. Save the file with the encoding UTF-8 "
      "(in a spreadsheet, as \"CSV UTF-8\")",
      name, line, cause);
}

}  // namespace

LineReader::LineReader(const fs::path& path, size_t size_limit)
    : name_(path.string()), file_(path, File::Mode::read), size_(file_.size()) {
  if (size_ > size_limit) refuse("{} is larger than the limit of {} bytes", name_, size_limit);
}

bool LineReader::read_more() {
  if (offset_ == size_) return false;
  buffer_.erase(0, start_);
  feed_ -= start_;
  start_ = 0;
  const size_t kept = buffer_.size();
  // The buffer doubles for a long line, which keeps the search for its end linear.
  const size_t count = std::min(size_ - offset_, std::max(kept, size_t{256} << 10));
  buffer_.resize(kept + count);
  file_.read(offset_, &buffer_[kept], count);
  offset_ += count;
  return true;
}

bool LineReader::next() {
  size_t length = 0;
  do {
    const std::string_view held = buffer_;
    feed_ = std::min(held.find('\n', std::max(feed_, start_)), held.size());
    length = std::min(held.substr(start_, feed_ - start_).find('\r'), feed_ - start_);
    // The buffer must hold two bytes of the ending, to tell CR from CRLF.
  } while (start_ + length + 2 > buffer_.size() && length <= longest_line && read_more());
  if (start_ == buffer_.size()) return false;
  if (number_ == std::numeric_limits<int>::max()) refuse("{} has too many lines", name_);
  ++number_;

  const std::string_view rest = std::string_view(buffer_).substr(start_);
  text_ = rest.substr(0, length);
  if (length > longest_line) {
    refuse("{}, line {}: the line is longer than the limit of {} bytes", name_, number_,
           longest_line);
  }
  if (!is_text(text_)) refuse_encoding(name_, number_, text_);
  start_ += std::min(rest.size(), length + (rest.substr(length).starts_with("\r\n") ? 2 : 1));
  // Files joined end to end have a byte-order mark at each joint.
  while (text_.starts_with(byte_order_mark)) text_.remove_prefix(byte_order_mark.size());
  return true;
}

}  // namespace chromatex
