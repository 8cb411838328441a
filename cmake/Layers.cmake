add_library(chromatex_options INTERFACE)
target_include_directories(chromatex_options INTERFACE ${PROJECT_SOURCE_DIR}/src)
# Without contraction, every instruction set rounds alike.
target_compile_options(chromatex_options INTERFACE
  -ffp-contract=off -fno-math-errno -Wall -Wextra -Wshadow $<$<BOOL:${CHROMATEX_WERROR}>:-Werror>)
target_compile_definitions(chromatex_options INTERFACE
  HWY_WANT_AVX3_DL HWY_DISABLED_TARGETS=HWY_SSSE3)
if(CHROMATEX_SANITIZE)
  target_compile_options(chromatex_options INTERFACE
    -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  target_link_options(chromatex_options INTERFACE -fsanitize=address,undefined)
endif()

# Sets `variable` to the sources in `folder`. A file named *_kernels.cpp includes itself once per
# instruction set, so it cannot share a translation unit.
function(chromatex_sources variable folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  file(GLOB kernels ${folder}/*_kernels.cpp)
  set_source_files_properties(${kernels} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

# One library for a folder of src/. The remaining arguments go to target_link_libraries.
function(chromatex_layer name)
  chromatex_sources(sources ${name})
  add_library(chromatex_${name} STATIC ${sources})
  target_link_libraries(chromatex_${name} PUBLIC chromatex_options ${ARGN})
endfunction()
