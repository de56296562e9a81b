if(NOT HYPERCLR_SANITIZE)
  add_test(NAME python.wheel
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/wheel.sh ${PROJECT_BINARY_DIR}/tests/api/installed
            $<TARGET_FILE_DIR:hyperclr_train>)
  set_tests_properties(python.wheel PROPERTIES FIXTURES_REQUIRED installed_library)
endif()
