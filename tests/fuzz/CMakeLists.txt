# Each NAME_fuzz.cpp is a libFuzzer program. The target `fuzzers` builds them all.
get_directory_property(layers DIRECTORY ${PROJECT_SOURCE_DIR}/src BUILDSYSTEM_TARGETS)
list(FILTER layers INCLUDE REGEX "^chromatex_")

add_custom_target(fuzzers)
file(GLOB sources CONFIGURE_DEPENDS *_fuzz.cpp)
foreach(source IN LISTS sources)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_include_directories(${name} PRIVATE ..)
  target_link_libraries(${name} PRIVATE ${layers})
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers ${name})
endforeach()
