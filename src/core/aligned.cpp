#include "core/aligned.hpp"

#include <sys/mman.h>

namespace chromatex {

void prefer_huge_pages(void* first, size_t bytes) {
  constexpr size_t huge_page = size_t{2} << 20;
  if (std::align(huge_page, huge_page, first, bytes) == nullptr) return;
  madvise(first, bytes, MADV_HUGEPAGE);
}

}  // namespace chromatex
