# CPack runs this before it packs. A package takes its libraries from the system, so the program
# and the Python module must not keep a search path into the compiler that built them.
file(GLOB_RECURSE programs ${CPACK_TEMPORARY_DIRECTORY}/*)
list(FILTER programs INCLUDE REGEX "/bin/chromatex$|\\.so$")
foreach(program IN LISTS programs)
  file(RPATH_REMOVE FILE ${program})
endforeach()
