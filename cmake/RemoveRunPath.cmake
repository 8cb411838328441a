# CPack runs this before it packs. A package takes its libraries from the system, so the program
# must not keep a search path into the compiler that built it.
file(GLOB_RECURSE programs ${CPACK_TEMPORARY_DIRECTORY}/*/chromatex)
list(FILTER programs INCLUDE REGEX "/bin/chromatex$")
foreach(program IN LISTS programs)
  file(RPATH_REMOVE FILE ${program})
endforeach()
