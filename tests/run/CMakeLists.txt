# These run the programs, so optimising the tests would only slow the build.
add_compile_options(-O0)

add_library(hyperclr_faulty_disk MODULE faulty_disk.cpp)
target_link_libraries(hyperclr_faulty_disk PRIVATE ${CMAKE_DL_LIBS})

add_executable(hyperclr_run_tests
  consistency_test.cpp folder_test.cpp forget_test.cpp memory_test.cpp released_test.cpp
  resume_test.cpp safetensors_test.cpp warm_start_test.cpp)
target_link_libraries(hyperclr_run_tests PRIVATE hyperclr_sample_run fmt::fmt GTest::gmock_main)
target_compile_definitions(hyperclr_run_tests PRIVATE
  HYPERCLR_PROGRAMS="$<TARGET_FILE_DIR:hyperclr_train>"
  HYPERCLR_FAULTY_DISK="$<TARGET_FILE:hyperclr_faulty_disk>"
  HYPERCLR_RELEASED="${CMAKE_CURRENT_SOURCE_DIR}")
add_dependencies(hyperclr_run_tests
  hyperclr_data hyperclr_eval hyperclr_faulty_disk hyperclr_recommend hyperclr_train)

add_test(NAME run.folders COMMAND hyperclr_run_tests)
