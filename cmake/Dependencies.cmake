# Everything comes from the system, site modules or a conda environment; nothing is downloaded.
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS CXX)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(Threads REQUIRED)
find_package(HDF5 REQUIRED COMPONENTS C)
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
  find_path(${name}_INCLUDE_DIR ${header} PATH_SUFFIXES opencv4 REQUIRED)
  add_library(${name} INTERFACE IMPORTED)
  target_include_directories(${name} INTERFACE ${${name}_INCLUDE_DIR})
  foreach(library IN LISTS ARGN)
    find_library(${library}_LIBRARY ${library} REQUIRED)
    target_link_libraries(${name} INTERFACE ${${library}_LIBRARY})
  endforeach()
endfunction()

chromatex_find(OpenCV opencv2/imgproc.hpp opencv_imgproc opencv_core)
chromatex_find(OpenCVCodecs opencv2/imgcodecs.hpp opencv_imgcodecs)
# The program loads these only when it meets a format that needs them, by their run-time name.
execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${opencv_imgcodecs_LIBRARY} OUTPUT_VARIABLE headers
                COMMAND_ERROR_IS_FATAL ANY)
string(REGEX REPLACE ".*SONAME +([^\n]+).*" "\\1" OPENCV_CODECS "${headers}")
chromatex_find(xxHash xxhash.h)
chromatex_find(Deflate libdeflate.h deflate)
chromatex_find(Utf8proc utf8proc.h utf8proc)
chromatex_find(WebP webp/demux.h webpdemux webp)
