# One table of cases, compiled once and linked to each CUDA back end. See README.md.
set(cases adam attention augment batch elementwise graph_attention hypergraph loss norm product
          ranking processes readout recent recurrent sampled sampled_loss segments periods sparse)
list(TRANSFORM cases REPLACE ".+" "cases/\\0.cpp")
add_library(hyperclr_op_table OBJECT checks.cpp inputs.cpp runner.cpp trial.cpp ${cases})
target_link_libraries(hyperclr_op_table PUBLIC hyperclr_kernels hyperclr_reference GTest::gtest)
# The work happens in the kernels, the reference and the buffers, so only those are optimised.
target_compile_options(hyperclr_op_table PRIVATE -O0)
set_source_files_properties(trial.cpp PROPERTIES COMPILE_OPTIONS -O1)

add_executable(hyperclr_op_tests main.cpp coverage_test.cpp thread_pool_test.cpp)
target_link_libraries(hyperclr_op_tests PRIVATE hyperclr_op_table hyperclr_cuda)
target_compile_options(hyperclr_op_tests PRIVATE -O0)

add_executable(hyperclr_emulated_op_tests emulated_main.cpp)
target_link_libraries(hyperclr_emulated_op_tests PRIVATE hyperclr_op_table hyperclr_emulated_cuda)

add_test(NAME ops.table COMMAND hyperclr_op_tests --gtest_filter=table.*)
add_test(NAME ops.thread_pool COMMAND hyperclr_op_tests --gtest_filter=thread_pool.*)
add_test(NAME ops.emulated COMMAND hyperclr_emulated_op_tests)
add_test(NAME ops.emulated_turing COMMAND hyperclr_emulated_op_tests --gtest_filter=*bf16*)
set_tests_properties(ops.emulated_turing PROPERTIES ENVIRONMENT HYPERCLR_EMULATOR_ARCH=75)
# The ops that cut their work by the size of the GPU.
add_test(NAME ops.emulated_h100 COMMAND hyperclr_emulated_op_tests
  --gtest_filter=*cross_entropy*:*score_candidates*-*whole_catalogue)
set_tests_properties(ops.emulated_h100 PROPERTIES ENVIRONMENT HYPERCLR_EMULATOR_SMS=132)

# A device that this machine lacks reports a skip. The baseline runs under its hardware's name.
get_property(instruction_sets GLOBAL PROPERTY HYPERCLR_INSTRUCTION_SETS)
foreach(device IN LISTS instruction_sets ITEMS cuda)
  string(REPLACE "baseline.*" "scalar.*:neon.*" filter "${device}.*")
  add_test(NAME ops.${device} COMMAND hyperclr_op_tests --gtest_filter=${filter})
  set_tests_properties(ops.${device} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()

foreach(name IN LISTS instruction_sets)
  add_test(NAME ops.${name}_shares_no_code
    COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DNAME=${name}
            "-DOBJECTS=$<TARGET_OBJECTS:hyperclr_cpu_${name}>"
            -P ${CMAKE_CURRENT_SOURCE_DIR}/shares_no_code.cmake)
endforeach()

add_subdirectory(faults)
