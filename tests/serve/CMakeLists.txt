# The work happens in the libraries, so optimising the tests would only slow the build.
add_executable(hyperclr_serve_tests
  client.cpp command_test.cpp http_test.cpp limits_test.cpp recommender_test.cpp server_test.cpp
  text_test.cpp users_test.cpp)
target_compile_options(hyperclr_serve_tests PRIVATE -O0)
target_compile_definitions(hyperclr_serve_tests
  PRIVATE HYPERCLR_PROGRAMS="$<TARGET_FILE_DIR:hyperclr_train>"
          HYPERCLR_PAGE_TEXT="${PROJECT_SOURCE_DIR}/tests/study/page_text.py")
target_link_libraries(hyperclr_serve_tests
  PRIVATE hyperclr_service fmt::fmt GTest::gmock GTest::gtest_main)
add_dependencies(hyperclr_serve_tests
  hyperclr_data hyperclr_eval hyperclr_recommend hyperclr_serve hyperclr_study hyperclr_train)

add_test(NAME serve COMMAND hyperclr_serve_tests)
