# These mostly run the programs, so optimising the tests would only slow the build.
add_compile_options(-O0)

add_executable(hyperclr_study_tests report_test.cpp statistics_test.cpp study_test.cpp)
target_link_libraries(hyperclr_study_tests
  PRIVATE hyperclr_studies hyperclr_model hyperclr_cuda fmt::fmt GTest::gmock_main)
target_compile_definitions(hyperclr_study_tests PRIVATE
  HYPERCLR_PROGRAMS="$<TARGET_FILE_DIR:hyperclr_train>"
  HYPERCLR_PAGE_TEXT="${CMAKE_CURRENT_SOURCE_DIR}/page_text.py"
  HYPERCLR_FORMAT1="${PROJECT_SOURCE_DIR}/tests/run/format1")
add_dependencies(hyperclr_study_tests
  hyperclr_data hyperclr_emulated_train hyperclr_eval hyperclr_study hyperclr_train)

add_test(NAME study.tables_and_reports COMMAND hyperclr_study_tests)
