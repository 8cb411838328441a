string(CONCAT toolchain_advice
  "To get it without root, run `conda env create -f environment.yml`, then `conda activate "
  "chromatex`, and configure a new build folder. `./dev build` also fetches it. "
  "See docs/clusters.md.")
if(CMAKE_VERSION VERSION_LESS 4.4)
  message(FATAL_ERROR
    "chromatex needs CMake 4.4 or later, and GCC 16. This is CMake ${CMAKE_VERSION}.\n"
    "${toolchain_advice}")
endif()
cmake_minimum_required(VERSION 4.4)

file(STRINGS src/core/version.hpp version REGEX "version = ")
string(REGEX MATCH "[0-9.]+" version "${version}")
# FindHDF5 needs the C language.
project(chromatex VERSION ${version} LANGUAGES C CXX
        DESCRIPTION "Classify and retrieve images by colour and texture")

option(CHROMATEX_TESTS "Build the tests and benchmarks" OFF)
option(CHROMATEX_PYTHON "Build the Python package, if Python and pybind11 are found" ON)
option(CHROMATEX_WERROR "Treat warnings as errors" OFF)
option(CHROMATEX_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)
option(CHROMATEX_FUZZ "Build the fuzzers, with Clang and the sanitizers" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
if(CHROMATEX_FUZZ)
  set(CHROMATEX_SANITIZE ON)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()
include(Toolchain)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
# The program and the Python module share the libraries.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

include(Dependencies)
include(Layers)
add_subdirectory(src)
include(Packaging)

if(CHROMATEX_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

if(CHROMATEX_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
