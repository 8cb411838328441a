add_library(chromatex_options INTERFACE)
target_include_directories(chromatex_options INTERFACE ${PROJECT_SOURCE_DIR}/src)
# Without contraction, every instruction set rounds alike.
target_compile_options(chromatex_options INTERFACE
  -ffp-contract=off -fno-math-errno -Wall -Wextra -Wshadow $<$<BOOL:${CHROMATEX_WERROR}>:-Werror>)
# Kernels keep vectors in arrays, which SVE forbids. The other targets would add build time only.
set(unused_targets HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)
if(hwy_VERSION VERSION_GREATER_EQUAL 1.0.5)
  string(APPEND unused_targets |HWY_AVX3_ZEN4|HWY_AVX3_SPR)
endif()
if(hwy_VERSION VERSION_GREATER_EQUAL 1.3)
  string(APPEND unused_targets |HWY_AVX10_2)
endif()
target_compile_definitions(chromatex_options INTERFACE
  HWY_WANT_AVX3_DL "HWY_DISABLED_TARGETS=(${unused_targets})")
if(CHROMATEX_SANITIZE)
  target_compile_options(chromatex_options INTERFACE
    -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  target_link_options(chromatex_options INTERFACE -fsanitize=address,undefined)
endif()

if(CMAKE_UNITY_BUILD AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # Otherwise GCC inlines no public function in position-independent code.
  target_compile_options(chromatex_options INTERFACE -fno-semantic-interposition)
  set(format_once ${CMAKE_CURRENT_LIST_DIR}/format_once.hpp)
  file(CONFIGURE OUTPUT format_once.cpp
       CONTENT "#define INSTANTIATE_FORMAT\n#include \"${format_once}\"\n")
  add_library(format_once STATIC ${PROJECT_BINARY_DIR}/format_once.cpp)
  target_link_libraries(chromatex_options INTERFACE format_once)
  set(unity_prologue "#include \"${format_once}\"")
endif()

# Sets `variable` to the sources in `folder`. A file named *_kernels.cpp includes itself once per
# instruction set, so it cannot share a translation unit.
function(chromatex_sources variable folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "app/main\\.cpp$")
  file(GLOB_RECURSE kernels ${folder}/*_kernels.cpp)
  set_source_files_properties(${kernels} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

# One library for a folder of src/. The remaining arguments go to target_link_libraries.
function(chromatex_layer name)
  chromatex_sources(sources ${name})
  add_library(chromatex_${name} STATIC ${sources})
  target_link_libraries(chromatex_${name} PUBLIC chromatex_options ${ARGN})
  set_target_properties(chromatex_${name} PROPERTIES
                        UNITY_BUILD_CODE_BEFORE_INCLUDE "${unity_prologue}")
endfunction()
