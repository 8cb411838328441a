if(SKBUILD)
  # pip installs the program too, beside the environment's others.
  set(CMAKE_INSTALL_BINDIR ${SKBUILD_SCRIPTS_DIR})
  set(CMAKE_INSTALL_DATAROOTDIR ${SKBUILD_DATA_DIR}/share)
endif()
include(GNUInstallDirs)

# An installed program must find libraries from site modules or a conda environment.
set_target_properties(chromatex PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS chromatex)
install(DIRECTORY jobs slurm DESTINATION ${CMAKE_INSTALL_DATADIR}/chromatex USE_SOURCE_PERMISSIONS)
install(FILES README.md CHANGELOG.md CITATION.cff DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
# The program writes its own completion, so that the two cannot drift apart.
file(WRITE ${PROJECT_BINARY_DIR}/completion.bash "source <(chromatex completion)\n")
install(FILES ${PROJECT_BINARY_DIR}/completion.bash
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME chromatex)

if(CHROMATEX_PYTHON)
  set(python_version ${Python_VERSION_MAJOR}.${Python_VERSION_MINOR})
  if(SKBUILD)
    set(package chromatex)
  elseif(Python_SITELIB MATCHES "dist-packages$")
    set(package lib/python3/dist-packages/chromatex)
  else()
    set(package lib/python${python_version}/site-packages/chromatex)
  endif()
  set_target_properties(chromatex_python PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS chromatex_python DESTINATION ${package})
  install(DIRECTORY src/python/chromatex/ DESTINATION ${package} PATTERN __pycache__ EXCLUDE)
  math(EXPR next_minor "${Python_VERSION_MINOR} + 1")
  set(python_packages "python3 (>= ${python_version})" "python3 (<< 3.${next_minor})"
                      python3-numpy python3-sklearn)
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The chromatex developers")
set(CPACK_PACKAGE_DESCRIPTION
    "A batch pipeline on MPI that extracts colour texture features from images,
selects among them, and trains and evaluates a classifier or a retrieval index.")
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/RemoveRunPath.cmake)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# These are not linked, so dpkg-shlibdeps cannot find them.
get_property(loaded_packages GLOBAL PROPERTY loaded_packages)
string(JOIN ", " CPACK_DEBIAN_PACKAGE_DEPENDS openmpi-bin ${loaded_packages} ${python_packages})
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, python3-h5py, slurm-client")
include(CPack)
