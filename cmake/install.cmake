# What `cmake --install` and CPack hold besides the library, whose rules are in api/.

get_property(programs DIRECTORY apps PROPERTY BUILDSYSTEM_TARGETS)
list(FILTER programs EXCLUDE REGEX hyperclr_command)
install(TARGETS ${programs})
install(FILES CHANGELOG.md LICENSE README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

# Each plug-in is a .deb of its own, so that the main one needs neither MPI nor Arrow.
set(CPACK_COMPONENTS_ALL hyperclr)
set(plug_ins "")
foreach(name mpi parquet)
  if(TARGET hyperclr_${name})
    install(TARGETS hyperclr_${name} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT ${name})
    list(APPEND CPACK_COMPONENTS_ALL ${name})
    list(APPEND plug_ins hyperclr_${name})
  endif()
endforeach()

# Libraries are found relative to the file that needs them, so a tree can be moved. Using that path
# in the build too keeps CMake from padding it with empty entries, which mean the current folder.
file(RELATIVE_PATH libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(${programs} PROPERTIES INSTALL_RPATH "$ORIGIN/${libraries};$ORIGIN/../lib")
set_target_properties(hyperclr ${programs} ${plug_ins} PROPERTIES
  BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The HyperCLR authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "next-item recommender")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_FILE_NAME hyperclr-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/bundle.cmake)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_HYPERCLR_DOCDIR ${CMAKE_INSTALL_DOCDIR})
set(CPACK_HYPERCLR_LIBDIR ${CMAKE_INSTALL_LIBDIR})

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)  # it cannot see what is opened on demand, as libarchive is

set(CPACK_DEBIAN_HYPERCLR_PACKAGE_NAME hyperclr)
set(CPACK_DEBIAN_HYPERCLR_PACKAGE_DEPENDS "libarchive13 | libarchive13t64")
set(CPACK_DEBIAN_HYPERCLR_PACKAGE_SUGGESTS "hyperclr-mpi, hyperclr-parquet")
set(CPACK_DEBIAN_HYPERCLR_DESCRIPTION
  "Programs and a C++ library that train on a log of events, score the model and recommend.")
set(CPACK_DEBIAN_MPI_PACKAGE_DEPENDS "hyperclr (= ${PROJECT_VERSION}), openmpi-bin")
set(CPACK_DEBIAN_MPI_DESCRIPTION "The plug-in that trains on several GPUs or machines.")
set(CPACK_DEBIAN_PARQUET_PACKAGE_DEPENDS "hyperclr (= ${PROJECT_VERSION})")
set(CPACK_DEBIAN_PARQUET_DESCRIPTION "The plug-in that reads Parquet.")

include(CPack)
