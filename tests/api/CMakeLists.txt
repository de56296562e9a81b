# These see only the public headers and the shared library, as another project does.
add_executable(hyperclr_api_tests api_test.cpp help_test.cpp)
target_compile_options(hyperclr_api_tests PRIVATE -O0)
target_compile_definitions(hyperclr_api_tests PRIVATE
  HYPERCLR_PROGRAMS="$<TARGET_FILE_DIR:hyperclr_train>" HYPERCLR_VERSION="${PROJECT_VERSION}")
target_link_libraries(hyperclr_api_tests PRIVATE hyperclr::hyperclr GTest::gmock GTest::gtest_main)
add_dependencies(hyperclr_api_tests
  hyperclr_data hyperclr_eval hyperclr_recommend hyperclr_serve hyperclr_study hyperclr_train)
add_test(NAME api COMMAND hyperclr_api_tests)

# Only a sanitized program can load a sanitized library.
if(HYPERCLR_SANITIZE)
  return()
endif()

set(tree ${CMAKE_CURRENT_BINARY_DIR}/installed)
add_test(NAME api.installs
  COMMAND ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR}/api --prefix ${tree})
add_test(NAME api.example
  COMMAND ${CMAKE_CTEST_COMMAND}
          --build-and-test ${PROJECT_SOURCE_DIR}/examples ${CMAKE_CURRENT_BINARY_DIR}/example
          --build-generator ${CMAKE_GENERATOR}
          --build-options -DCMAKE_PREFIX_PATH=${tree} -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}
          --test-command embed)
add_test(NAME api.uninstalls COMMAND ${CMAKE_COMMAND} -E rm -rf ${tree})
set_tests_properties(api.installs PROPERTIES FIXTURES_SETUP installed_library)
set_tests_properties(api.uninstalls PROPERTIES FIXTURES_CLEANUP installed_library)
set_tests_properties(api.example PROPERTIES FIXTURES_REQUIRED installed_library
  PASS_REGULAR_EXPRESSION "Test NDCG@10: [0-9.]+\ncake ")
