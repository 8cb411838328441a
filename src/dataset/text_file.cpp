#include "dataset/text_file.hpp"

#include "core/error.hpp"

namespace chromatex {

std::string read_text_file(const fs::path& path, size_t limit) {
  if (File(path, File::Mode::read).size() > limit) {
    refuse("{} is larger than the limit of {} bytes", path.string(), limit);
  }
  std::string text = read_file(path);
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  return text;
}

}  // namespace chromatex
