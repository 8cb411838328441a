#pragma once

#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "core/error.hpp"
#include "support/process_folder.hpp"

namespace chromatex {

inline void require(bool holds) {
  if (!holds) std::abort();
}

/// The body of a harness. `read` may refuse its bytes as bad input, and must not fail otherwise.
template <class Read>
int fuzz(const uint8_t* data, size_t size, Read read) {
  try {
    read(std::string_view(reinterpret_cast<const char*>(data), size));
  } catch (const Error& error) {
    if (error.status() != Status::bad_input) throw;
  }
  return 0;
}

}  // namespace chromatex
