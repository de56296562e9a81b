find_package(LibArchive REQUIRED)
find_package(ZLIB REQUIRED)

add_executable(hyperclr_log_tests
  archives_test.cpp
  command_test.cpp
  csv_test.cpp
  exports_test.cpp
  files_test.cpp
  filters_test.cpp
  formats_test.cpp
  limits_test.cpp
  lists_test.cpp
  parts_test.cpp
  real_logs_test.cpp
  remembered_test.cpp
  synth_test.cpp
  ties_test.cpp
  times_test.cpp
  written_test.cpp)
target_link_libraries(hyperclr_log_tests
  PRIVATE hyperclr_command LibArchive::LibArchive ZLIB::ZLIB ${ZSTD_LIBRARY}
          GTest::gmock GTest::gtest_main)
target_compile_definitions(hyperclr_log_tests PRIVATE
  HYPERCLR_DATA_PROGRAM="$<TARGET_FILE:hyperclr_data>"
  HYPERCLR_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures"
  HYPERCLR_HAS_PARQUET=$<TARGET_EXISTS:hyperclr_parquet>)
# The work happens in the library, so optimising the tests would only slow their build.
target_compile_options(hyperclr_log_tests PRIVATE -O0)
add_dependencies(hyperclr_log_tests hyperclr_data)
gtest_discover_tests(hyperclr_log_tests)
