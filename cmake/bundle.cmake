# CPack runs this before it packs. An archive cannot ask for other packages, so it carries the
# libraries that the programs link, with their licences. The C and C++ run times, and what the
# plug-ins need, stay the machine's own.
if(NOT CPACK_GENERATOR STREQUAL TGZ)
  return()
endif()

set(tree ${CPACK_TEMPORARY_DIRECTORY})
file(GLOB programs ${tree}/bin/*)
file(GET_RUNTIME_DEPENDENCIES RESOLVED_DEPENDENCIES_VAR libraries
  EXECUTABLES ${programs} LIBRARIES ${tree}/${CPACK_HYPERCLR_LIBDIR}/libhyperclr.so
  PRE_EXCLUDE_REGEXES ^ld-linux [[^lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so]])

foreach(library IN LISTS libraries)
  cmake_path(GET library FILENAME name)
  file(COPY_FILE ${library} ${tree}/${CPACK_HYPERCLR_LIBDIR}/${name})
  execute_process(COMMAND dpkg-query --search */${name} OUTPUT_VARIABLE owner ERROR_QUIET)
  string(REGEX MATCH "^[^:]+" package "${owner}")
  if(EXISTS /usr/share/doc/${package}/copyright)
    file(COPY /usr/share/doc/${package}/copyright
      DESTINATION ${tree}/${CPACK_HYPERCLR_DOCDIR}/licences/${package})
  else()
    message(WARNING "The archive holds ${name}, whose licence was not found. Add it by hand.")
  endif()
endforeach()
