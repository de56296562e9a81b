# The work happens in the libraries, so optimising the tests would only slow the build.
add_compile_options(-O0)

add_executable(hyperclr_protocol_tests
  copies_test.cpp eval_test.cpp moments_test.cpp newer_log_test.cpp shop_test.cpp split_test.cpp)
target_link_libraries(hyperclr_protocol_tests
  PRIVATE hyperclr_model hyperclr_cuda fmt::fmt GTest::gmock_main)
target_compile_definitions(hyperclr_protocol_tests
  PRIVATE HYPERCLR_PROGRAMS="$<TARGET_FILE_DIR:hyperclr_train>")
add_dependencies(hyperclr_protocol_tests
  hyperclr_data hyperclr_eval hyperclr_recommend hyperclr_train)

add_test(NAME protocol.splits_and_scores COMMAND hyperclr_protocol_tests)

add_executable(hyperclr_no_memory_tests no_memory_test.cpp)
target_link_libraries(hyperclr_no_memory_tests PRIVATE hyperclr_model GTest::gtest_main)
add_test(NAME protocol.no_memory COMMAND hyperclr_no_memory_tests)
