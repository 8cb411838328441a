cmake_minimum_required(VERSION 4.4)
file(STRINGS src/core/version.hpp version REGEX "version = ")
string(REGEX MATCH "[0-9.]+" version "${version}")
# FindHDF5 needs the C language.
project(chromatex VERSION ${version} LANGUAGES C CXX
        DESCRIPTION "Classify and retrieve images by colour and texture")

option(CHROMATEX_TESTS "Build the tests and benchmarks" OFF)
option(CHROMATEX_WERROR "Treat warnings as errors" OFF)
option(CHROMATEX_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)
option(CHROMATEX_FUZZ "Build the fuzzers, with Clang and the sanitizers" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)

if(CHROMATEX_FUZZ)
  set(CHROMATEX_SANITIZE ON)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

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
