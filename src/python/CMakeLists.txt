# The target leaves an importable package in python/ of the build folder.
set(package ${PROJECT_BINARY_DIR}/python/chromatex)
file(GLOB sources CONFIGURE_DEPENDS chromatex/*.py chromatex/*.pyi chromatex/py.typed)
add_custom_command(OUTPUT copied DEPENDS ${sources}
                   COMMAND ${CMAKE_COMMAND} -E make_directory ${package}
                   COMMAND ${CMAKE_COMMAND} -E copy ${sources} ${package}
                   COMMAND ${CMAKE_COMMAND} -E touch copied)

Python_add_library(chromatex_python MODULE WITH_SOABI module.cpp copied)
set_target_properties(chromatex_python PROPERTIES OUTPUT_NAME _core CXX_VISIBILITY_PRESET hidden
                      LIBRARY_OUTPUT_DIRECTORY ${package}
                      UNITY_BUILD_CODE_BEFORE_INCLUDE "${unity_prologue}")
target_include_directories(chromatex_python SYSTEM PRIVATE ${pybind11_INCLUDE_DIR})
target_link_libraries(chromatex_python PRIVATE chromatex_app)
target_compile_options(chromatex_python PRIVATE -O1)
# The module carries its own C++ library. So it exports one symbol, and shares none of pybind11's
# state with other modules.
target_link_options(chromatex_python PRIVATE
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_compile_definitions(chromatex_python PRIVATE PYBIND11_STDLIB="_chromatex")
