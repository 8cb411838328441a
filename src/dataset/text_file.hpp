#pragma once

#include <string>

#include "core/files.hpp"

namespace chromatex {

/// A UTF-8 file without its byte-order mark. Refuses other encodings, and more than `limit` bytes.
std::string read_text_file(const fs::path& path, size_t limit);

}  // namespace chromatex
