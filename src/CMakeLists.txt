# A folder includes only folders listed above it; tests/architecture holds that order.
chromatex_layer(core PUBLIC fmt::fmt hwy::hwy PRIVATE xxHash)

chromatex_layer(parallel PUBLIC chromatex_core
                PRIVATE MPI::MPI_CXX OpenMP::OpenMP_CXX Threads::Threads)

chromatex_layer(dataset PUBLIC chromatex_core PRIVATE Iconv::Iconv Utf8proc)

chromatex_layer(imaging PUBLIC chromatex_parallel
                PRIVATE OpenCV JPEG::JPEG PNG::PNG TIFF::TIFF Deflate WebP)
target_link_libraries(chromatex_imaging PRIVATE ${CMAKE_DL_LIBS})
target_compile_definitions(chromatex_imaging PRIVATE OPENCV_CODECS="${OPENCV_CODECS}")

chromatex_layer(features PUBLIC chromatex_imaging)

chromatex_layer(learning PUBLIC chromatex_parallel PRIVATE Eigen3::Eigen hwy::hwy_contrib)

chromatex_layer(selection PUBLIC chromatex_learning)

chromatex_layer(store PUBLIC chromatex_features chromatex_learning PRIVATE HDF5::HDF5)

chromatex_layer(report PUBLIC chromatex_imaging chromatex_learning
                PRIVATE nlohmann_json::nlohmann_json Boost::headers)

chromatex_layer(pipeline
                PUBLIC chromatex_dataset chromatex_selection chromatex_store chromatex_report)

chromatex_layer(cli PUBLIC chromatex_pipeline PRIVATE Boost::program_options)
# Reading options takes no time, and GCC 12 warns falsely about its strings at higher levels.
target_compile_options(chromatex_cli PRIVATE -O1)

add_executable(chromatex main.cpp)
target_link_libraries(chromatex PRIVATE chromatex_cli)
