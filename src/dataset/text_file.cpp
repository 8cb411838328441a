#include "dataset/text_file.hpp"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <format>
#include <limits>
#include <memory>

#include "core/error.hpp"

namespace chromatex {
namespace {

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

bool is_utf8(std::string_view bytes) {
  thread_local const std::unique_ptr<void, int (*)(iconv_t)> decoder(iconv_open("WCHAR_T", "UTF-8"),
                                                                     iconv_close);
  char* in = const_cast<char*>(bytes.data());
  std::array<wchar_t, 256> letters;
  for (size_t left = bytes.size(); left > 0;) {
    char* out = reinterpret_cast<char*>(letters.data());
    size_t room = sizeof letters;
    const auto written = [&] { return letters.end() - room / sizeof(wchar_t); };
    if (iconv(decoder.get(), &in, &left, &out, &room) == size_t(-1) && errno != E2BIG) return false;
    if (std::any_of(letters.begin(), written(), [](wchar_t code) { return code > 0x10FFFF; })) {
      return false;
    }
  }
  return true;
}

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

bool is_text(std::string_view bytes) {
  uint8_t unusual = 0;  // its top bit is set by zero and by all that is not ASCII
  for (const uint8_t byte : bytes) unusual |= byte | uint8_t(byte - 1);
  return unusual < 128 || (bytes.find('\0') == std::string_view::npos && is_utf8(bytes));
}

std::string excerpt(std::string_view text) {
  size_t length = std::min<size_t>(text.size(), 200);
  while (length > 0 && length < text.size() && (text[length] & 0xC0) == 0x80) --length;
  std::string shown(text.substr(0, length));
  std::ranges::replace_if(shown, [](uint8_t byte) { return byte < ' '; }, ' ');
  return std::format("'{}{}'", shown, length < text.size() ? "..." : "");
}

void check_file_size(const fs::path& path, size_t limit) {
  if (File(path, File::Mode::read).size() > limit) {
    refuse("{} is larger than the limit of {} bytes", path.string(), limit);
  }
}

std::string read_text_file(const fs::path& path, size_t limit) {
  check_file_size(path, limit);
  std::string text;
  for (LineReader lines(path); lines.next();) text.append(lines.text()).push_back('\n');
  return text;
}

LineReader::LineReader(const fs::path& path)
    : name_(path.string()), file_(path, File::Mode::read), size_(file_.size()) {}

bool LineReader::read_more() {
  if (offset_ == size_) return false;
  buffer_.erase(0, start_);
  feed_ -= start_;
  start_ = 0;
  const size_t kept = buffer_.size();
  // Growing with the line keeps the search for its end linear.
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
    // Two bytes of the ending must be in sight, to tell CR from CRLF.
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
  // Files joined end to end have a mark at each joint.
  while (text_.starts_with(byte_order_mark)) text_.remove_prefix(byte_order_mark.size());
  return true;
}

}  // namespace chromatex
