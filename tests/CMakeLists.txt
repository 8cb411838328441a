find_package(GTest REQUIRED)
find_package(benchmark REQUIRED)
chromatex_find(RapidCheck rapidcheck.h rapidcheck)

# Otherwise the precompiled header, from a library, would not fit the programs.
set(CMAKE_POSITION_INDEPENDENT_CODE OFF)

# Stretches the time after which a test counts as hung.
set(slowdown 1)
if(CHROMATEX_SANITIZE)
  set(slowdown 8)
endif()
math(EXPR timeout "900 * ${slowdown}")

chromatex_sources(sources support)
add_library(test_support STATIC ${sources})
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC chromatex_parallel GTest::gmock RapidCheck
                      nlohmann_json::nlohmann_json)
target_compile_definitions(test_support PRIVATE SOURCE_FOLDER="${PROJECT_SOURCE_DIR}"
                           PROGRAM="$<TARGET_FILE:chromatex>" LAUNCHER="${MPIEXEC_EXECUTABLE}"
                           SLOWDOWN=${slowdown})
# Tests compile in less than half the time without optimisation.
set(test_flags -O0 -Wno-error=invalid-pch)
target_compile_options(test_support PRIVATE ${test_flags})

# Parsing these headers would take most of the time that a small test program needs to compile.
if(CMAKE_UNITY_BUILD)
  file(CONFIGURE OUTPUT test_headers.cpp CONTENT "")
  add_library(test_headers OBJECT ${CMAKE_CURRENT_BINARY_DIR}/test_headers.cpp)
  target_link_libraries(test_headers PRIVATE test_support)
  target_compile_options(test_headers PRIVATE ${test_flags})
  target_precompile_headers(test_headers PRIVATE ${format_once} <algorithm> <filesystem> <ranges>
                            <random> <gmock/gmock.h> <nlohmann/json.hpp> <rapidcheck.h>)
endif()

set(test_environment
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_mpi_yield_when_idle=1
    OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
    OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_oob_tcp_if_include=lo RC_PARAMS=seed=1)

if(CHROMATEX_SANITIZE)
  # Open MPI leaks by itself, so leaks are looked for only without a launcher.
  list(APPEND test_environment OMPI_MCA_mca_base_env_list=ASAN_OPTIONS=detect_leaks=0)
endif()

# One program for a folder. Suites named *OnRanks run again under mpirun, on each of RANKS.
function(chromatex_test folder)
  cmake_parse_arguments(test "" "" "RANKS;LINK" ${ARGN})
  chromatex_sources(sources ${folder})
  add_executable(${folder}_test ${sources})
  target_link_libraries(${folder}_test PRIVATE test_support ${test_LINK})
  target_compile_options(${folder}_test PRIVATE ${test_flags})
  if(TARGET test_headers)
    target_precompile_headers(${folder}_test REUSE_FROM test_headers)
  endif()
  add_test(NAME ${folder} COMMAND ${folder}_test)
  set(names ${folder})
  foreach(ranks IN LISTS test_RANKS)
    add_test(NAME ${folder}_on_${ranks}_ranks
             COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks}
                     $<TARGET_FILE:${folder}_test> --gtest_filter=*OnRanks*)
    list(APPEND names ${folder}_on_${ranks}_ranks)
  endforeach()
  set_tests_properties(${names} PROPERTIES ENVIRONMENT "${test_environment}" TIMEOUT ${timeout})
endfunction()

chromatex_test(core)

chromatex_test(parallel RANKS 2 5)

chromatex_test(dataset LINK chromatex_dataset)

chromatex_find(OpenCVCodecs opencv2/imgcodecs.hpp opencv_imgcodecs)
chromatex_test(image LINK chromatex_image OpenCVCodecs OpenCV JPEG::JPEG PNG::PNG TIFF::TIFF)

chromatex_test(features LINK chromatex_features OpenCV)

chromatex_test(linalg LINK chromatex_linalg)

chromatex_test(models RANKS 3 LINK chromatex_evaluation)

chromatex_test(evaluation LINK chromatex_evaluation)

chromatex_test(selection RANKS 2 3 5 LINK chromatex_selection)

chromatex_test(store LINK chromatex_store)

chromatex_test(report LINK chromatex_report chromatex_features)

chromatex_test(api LINK chromatex_api)

chromatex_test(app LINK chromatex_app)

chromatex_test(architecture)

# These run the program itself, as a user does.
foreach(folder end_to_end released resume slurm)
  chromatex_test(${folder} LINK chromatex_image)
  add_dependencies(${folder}_test chromatex)
endforeach()

if(CHROMATEX_PYTHON)
  set(python_environment PYTHONPATH=${PROJECT_BINARY_DIR}/python CHROMATEX=$<TARGET_FILE:chromatex>)
  add_test(NAME python COMMAND ${Python_EXECUTABLE} -B -m pytest -q ${CMAKE_CURRENT_SOURCE_DIR}/python)
  set_tests_properties(python PROPERTIES TIMEOUT ${timeout} ENVIRONMENT "${python_environment}")
  add_test(NAME manual COMMAND ${Python_EXECUTABLE} -B -m pytest -q ${CMAKE_CURRENT_SOURCE_DIR}/manual)
  set_tests_properties(manual PROPERTIES TIMEOUT ${timeout} ENVIRONMENT
                       "${python_environment};${test_environment};MPIEXEC=${MPIEXEC_EXECUTABLE}")
endif()

# The public sets take longest, so they run first, and beside the rest.
add_test(NAME published COMMAND end_to_end_test --gtest_filter=Published.*)
set_tests_properties(published PROPERTIES ENVIRONMENT "${test_environment}" TIMEOUT ${timeout} COST 3)
set_tests_properties(end_to_end resume PROPERTIES COST 2)
set_property(TEST end_to_end APPEND PROPERTY ENVIRONMENT GTEST_FILTER=-Published.*)

# Each benchmarks/NAME_bench.cpp is a program of its own, built by the target `benchmarks`.
add_custom_target(benchmarks)
add_dependencies(benchmarks resume_test)
file(GLOB sources CONFIGURE_DEPENDS benchmarks/*_bench.cpp)
foreach(source IN LISTS sources)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} EXCLUDE_FROM_ALL ${source})
  target_include_directories(${name} PRIVATE .)
  target_link_libraries(${name} PRIVATE chromatex_dataset chromatex_features chromatex_evaluation
                                        benchmark::benchmark)
  add_dependencies(benchmarks ${name})
endforeach()
