# Everything comes from the system, site modules or a conda environment; nothing is downloaded.
# A conda environment's compiler must get that environment's headers, even if the system has others.
set(conda "$ENV{CONDA_PREFIX}")
cmake_path(IS_PREFIX conda "${CMAKE_CXX_COMPILER}" NORMALIZE compiler_is_condas)
if(conda AND compiler_is_condas)
  list(APPEND CMAKE_PREFIX_PATH ${conda})
endif()

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS CXX)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(Threads REQUIRED)
find_package(HDF5 REQUIRED COMPONENTS C)
if(HDF5_IS_PARALLEL)
  # Its header includes MPI's, although chromatex uses only its serial functions.
  target_link_libraries(HDF5::HDF5 INTERFACE MPI::MPI_CXX)
endif()
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(Boost REQUIRED CONFIG COMPONENTS program_options)
find_package(nlohmann_json REQUIRED)
find_package(hwy REQUIRED)
find_package(JPEG REQUIRED)
find_package(PNG REQUIRED)
find_package(TIFF 4.5 REQUIRED)

# Defines the target `name` for a package without a usable CMake file. OpenCV's own comes only
# with all of its modules, 500 MB on Debian.
function(chromatex_find name header)
  find_path(${name}_INCLUDE_DIR ${header} PATH_SUFFIXES opencv5 opencv4 REQUIRED)
  add_library(${name} INTERFACE IMPORTED)
  target_include_directories(${name} INTERFACE ${${name}_INCLUDE_DIR})
  foreach(library IN LISTS ARGN)
    find_library(${library}_LIBRARY ${library} REQUIRED)
    target_link_libraries(${name} INTERFACE ${${library}_LIBRARY})
  endforeach()
endfunction()

chromatex_find(OpenCV opencv2/imgproc.hpp opencv_imgproc opencv_core)
chromatex_find(xxHash xxhash.h)
chromatex_find(Deflate libdeflate.h deflate)
chromatex_find(Utf8proc utf8proc.h utf8proc)
chromatex_find(WebP webp/demux.h webpdemux webp)

# Defines the target `name` for a library that the program loads only when a file needs it. The
# target gives the headers, and the library's run-time path in the macro `name`. Without the library,
# or with -D`name`=OFF, it is empty.
function(chromatex_find_loadable name header folder library purpose)
  option(${name} "Read ${purpose}, if lib${library} is found" ON)
  add_library(${name} INTERFACE IMPORTED)
  find_path(${library}_INCLUDE_DIR ${header} PATH_SUFFIXES ${folder})
  find_library(${library}_LIBRARY ${library})
  if(NOT ${name} OR NOT ${library}_INCLUDE_DIR OR NOT ${library}_LIBRARY)
    message(NOTICE "Building without lib${library}: chromatex will not read ${purpose}.")
    return()
  endif()
  execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${${library}_LIBRARY} OUTPUT_VARIABLE headers
                  COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX REPLACE ".*SONAME +([^\n]+).*" "\\1" soname "${headers}")
  cmake_path(REPLACE_FILENAME ${library}_LIBRARY ${soname} OUTPUT_VARIABLE path)
  target_include_directories(${name} INTERFACE ${${library}_INCLUDE_DIR})
  target_compile_definitions(${name} INTERFACE ${name}="${path}")
  # Debian names a library's package after its soname.
  string(REPLACE ".so." "" package ${soname})
  set_property(GLOBAL APPEND PROPERTY loaded_packages "${package} | ${package}t64")
endfunction()

chromatex_find_loadable(CHROMATEX_OPENSLIDE openslide.h openslide openslide "whole slides")
chromatex_find_loadable(CHROMATEX_GDAL gdal.h gdal gdal "multi-band and large scenes")

# The Python package is for -DPython_EXECUTABLE, an active conda environment, or else the system.
if(CHROMATEX_PYTHON)
  if(NOT Python_EXECUTABLE AND NOT DEFINED ENV{CONDA_PREFIX} AND EXISTS /usr/bin/python3)
    set(Python_EXECUTABLE /usr/bin/python3)
  endif()
  find_package(Python 3.11 COMPONENTS Interpreter Development.Module)
  find_path(pybind11_INCLUDE_DIR pybind11/pybind11.h HINTS ${Python_SITELIB}/pybind11/include)
  if(NOT Python_FOUND OR NOT pybind11_INCLUDE_DIR)
    if(SKBUILD)
      message(FATAL_ERROR "The Python package needs Python's headers and pybind11.")
    endif()
    message(NOTICE "Building without Python's headers or pybind11: there is no Python package.")
    set(CHROMATEX_PYTHON OFF)
  endif()
endif()
