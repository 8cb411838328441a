# The code needs the standard library of GCC 16. Clang serves if it is given that library.
include(CheckCXXSourceCompiles)
check_cxx_source_compiles("#include <version>
  static_assert(_GLIBCXX_RELEASE >= 16);
  int main() {}" CHROMATEX_HAS_GCC_16_LIBRARY)
if(NOT CHROMATEX_HAS_GCC_16_LIBRARY)
  unset(CHROMATEX_HAS_GCC_16_LIBRARY CACHE)
  message(FATAL_ERROR
    "chromatex needs GCC 16 or later, or Clang 22 with that GCC's standard library, but "
    "${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}.\n"
    "${toolchain_advice}")
endif()

# The programs carry the C++ library, so that they start on systems whose own is older. Its symbols
# stay private, since shared libraries such as OpenCV load the system's.
include(CheckLinkerFlag)
check_linker_flag(CXX -static-libstdc++ CHROMATEX_STATIC_RUNTIME)
if(CHROMATEX_STATIC_RUNTIME AND NOT CHROMATEX_SANITIZE)
  add_link_options(-static-libstdc++ LINKER:--exclude-libs,ALL)
  # Its arithmetic helpers are newer than the system's too. Only the unwinder stays shared, because
  # exceptions pass between the program and those libraries.
  string(APPEND CMAKE_CXX_STANDARD_LIBRARIES " -l:libstdc++.a -lgcc")
endif()
