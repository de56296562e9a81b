foreach(form tree deb archive)
  add_test(NAME install.${form}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check.sh ${form} ${PROJECT_BINARY_DIR})
  set_tests_properties(install.${form} PROPERTIES SKIP_RETURN_CODE 77 RESOURCE_LOCK install)
endforeach()
