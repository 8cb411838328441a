# A folder includes only folders listed above it; tests/architecture holds that order.
chromatex_layer(core PUBLIC hwy::hwy PRIVATE xxHash Utf8proc)

chromatex_layer(parallel PUBLIC chromatex_core
                PRIVATE MPI::MPI_CXX OpenMP::OpenMP_CXX Threads::Threads)

chromatex_layer(linalg PUBLIC chromatex_parallel PRIVATE Eigen3::Eigen)

chromatex_layer(dataset PUBLIC chromatex_core)

chromatex_layer(image PUBLIC chromatex_parallel
                PRIVATE OpenCV JPEG::JPEG PNG::PNG TIFF::TIFF Deflate WebP
                        nlohmann_json::nlohmann_json
                        CHROMATEX_OPENSLIDE CHROMATEX_GDAL ${CMAKE_DL_LIBS})

chromatex_layer(features PUBLIC chromatex_image chromatex_linalg)

chromatex_layer(models PUBLIC chromatex_features chromatex_linalg)

chromatex_layer(selection PUBLIC chromatex_models)

chromatex_layer(evaluation PUBLIC chromatex_dataset chromatex_selection PRIVATE hwy::hwy_contrib)

chromatex_layer(store PUBLIC chromatex_features chromatex_evaluation PRIVATE HDF5::HDF5)

chromatex_layer(extraction PUBLIC chromatex_evaluation chromatex_store)

chromatex_layer(report PUBLIC chromatex_features chromatex_evaluation
                PRIVATE nlohmann_json::nlohmann_json Boost::headers Utf8proc)
# The style sheet is compiled in, so that a report needs no other file.
file(READ report/style.css css)
file(CONFIGURE OUTPUT embedded/report/style_sheet.hpp @ONLY
     CONTENT "#pragma once\nconstexpr const char* style_sheet = R\"css(\n@css@)css\";\n")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS report/style.css)
target_include_directories(chromatex_report PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/embedded)

chromatex_layer(api PUBLIC chromatex_extraction chromatex_report)

chromatex_layer(app PUBLIC chromatex_api PRIVATE Boost::program_options)

# These folders have no hot loops, and compile in half the time with less optimisation.
foreach(layer report api app)
  target_compile_options(chromatex_${layer} PRIVATE -O1)
endforeach()

add_executable(chromatex app/main.cpp)
target_link_libraries(chromatex PRIVATE chromatex_app)

if(CHROMATEX_PYTHON)
  add_subdirectory(python)
endif()
