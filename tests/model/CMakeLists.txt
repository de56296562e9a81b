# See README.md. The work happens in the libraries, so optimising the tests would only slow the build.
add_compile_options(-O0)

# The cases that take a device are compiled once, and linked to each CUDA back end.
add_library(hyperclr_model_cases OBJECT
  as_reference.cpp expectations.cpp fixtures.cpp watched_device.cpp gpu_loss_test.cpp gpu_test.cpp
  gpu_graph_test.cpp baselines_test.cpp ranker_test.cpp checkpoint_test.cpp every_model_test.cpp
  graph_baselines_test.cpp leak_test.cpp reference_test.cpp sampled_test.cpp)
target_link_libraries(hyperclr_model_cases PUBLIC hyperclr_model hyperclr_reference GTest::gmock)

add_executable(hyperclr_model_tests
  main.cpp allocation_test.cpp data_test.cpp scale_test.cpp settings_test.cpp training_test.cpp)
target_link_libraries(hyperclr_model_tests PRIVATE hyperclr_model_cases hyperclr_cuda)

add_executable(hyperclr_emulated_model_tests emulated_main.cpp)
target_link_libraries(hyperclr_emulated_model_tests
  PRIVATE hyperclr_model_cases hyperclr_emulated_cuda)

add_executable(hyperclr_program_tests main.cpp programs_test.cpp)
target_link_libraries(hyperclr_program_tests PRIVATE hyperclr_model hyperclr_cuda GTest::gmock)
target_compile_definitions(hyperclr_program_tests
  PRIVATE HYPERCLR_PROGRAMS="$<TARGET_FILE_DIR:hyperclr_train>")
add_dependencies(hyperclr_program_tests hyperclr_data hyperclr_recommend hyperclr_train)

function(add_model_test name program filter)
  add_test(NAME model.${name} COMMAND ${program} --gtest_filter=${filter})
  set_tests_properties(model.${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

add_model_test(cpu hyperclr_model_tests -*cuda*)
add_model_test(cuda hyperclr_model_tests *cuda*)
add_model_test(emulated hyperclr_emulated_model_tests *cuda*)
add_model_test(emulated_turing hyperclr_emulated_model_tests *Bf16*cuda*)
set_property(TEST model.emulated_turing APPEND PROPERTY ENVIRONMENT HYPERCLR_EMULATOR_ARCH=75)
add_model_test(programs hyperclr_program_tests -RealLog.*)
add_model_test(real_log hyperclr_program_tests RealLog.*)
