# Real ranks on this machine. The work happens in the libraries, so the tests are not optimised.
add_compile_options(-O0)

if(NOT TARGET hyperclr_mpi OR NOT MPIEXEC_EXECUTABLE)
  add_test(NAME ranks.need_mpi COMMAND sh -c "exit 77")
  set_tests_properties(ranks.need_mpi PROPERTIES SKIP_RETURN_CODE 77)
  return()
endif()

# Each rank runs every case. They are compiled once, and linked to each CUDA back end.
add_library(hyperclr_rank_cases OBJECT
  ../model/fixtures.cpp agreement_test.cpp main.cpp step_test.cpp stranded_test.cpp
  training_test.cpp)
target_link_libraries(hyperclr_rank_cases PUBLIC hyperclr_model GTest::gmock)
add_executable(hyperclr_rank_tests)
target_link_libraries(hyperclr_rank_tests PRIVATE hyperclr_rank_cases hyperclr_cuda)
add_executable(hyperclr_emulated_rank_tests)
target_link_libraries(hyperclr_emulated_rank_tests
  PRIVATE hyperclr_rank_cases hyperclr_emulated_cuda)

add_executable(hyperclr_launch_tests launch_test.cpp)
target_link_libraries(hyperclr_launch_tests PRIVATE hyperclr_model hyperclr_cuda GTest::gmock_main)
target_compile_definitions(hyperclr_launch_tests PRIVATE
  HYPERCLR_PROGRAMS="$<TARGET_FILE_DIR:hyperclr_train>"
  HYPERCLR_FAULTY_DISK="$<TARGET_FILE:hyperclr_faulty_disk>"
  HYPERCLR_MPIRUN="${MPIEXEC_EXECUTABLE}")
add_dependencies(hyperclr_launch_tests
  hyperclr_data hyperclr_faulty_disk hyperclr_recommend hyperclr_train)

# As root, on fewer cores than ranks, and over shared memory unless a test asks for loopback.
set(environment OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
  OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader
  OMPI_MCA_btl_vader_single_copy_mechanism=none OMPI_MCA_btl_tcp_if_include=lo
  OMPI_MCA_oob_tcp_if_include=lo)

function(add_rank_test name ranks program filter)
  add_test(NAME ranks.${name}
    COMMAND ${MPIEXEC_EXECUTABLE} -n ${ranks} $<TARGET_FILE:${program}> --gtest_filter=${filter})
  set_tests_properties(ranks.${name} PROPERTIES
    SKIP_RETURN_CODE 77 TIMEOUT 300 ENVIRONMENT "${environment};${ARGN}")
endfunction()

set(on_cpu -*cuda*:Stranded.*:BrokenNetwork.*)
add_rank_test(two_on_loopback 2 hyperclr_rank_tests ${on_cpu} OMPI_MCA_btl=self,tcp)
add_rank_test(three 3 hyperclr_rank_tests ${on_cpu})
add_rank_test(cuda 2 hyperclr_rank_tests *cuda*)
add_rank_test(emulated 2 hyperclr_emulated_rank_tests *cuda*
  HYPERCLR_EMULATOR_GPUS=2 HYPERCLR_REQUIRE_GPU=1)
add_rank_test(three_emulated 3 hyperclr_emulated_rank_tests *Variant*cuda*
  HYPERCLR_EMULATOR_GPUS=3 HYPERCLR_REQUIRE_GPU=1)
add_rank_test(one_gpu_for_two 2 hyperclr_emulated_rank_tests *TooFewGpus* HYPERCLR_EMULATOR_GPUS=1)
add_rank_test(broken_network 2 hyperclr_emulated_rank_tests BrokenNetwork.* HYPERCLR_EMULATOR_GPUS=2)
add_rank_test(stranded 2 hyperclr_rank_tests Stranded.*)
set_tests_properties(ranks.stranded PROPERTIES PASS_REGULAR_EXPRESSION "rank 1: no good")

add_test(NAME ranks.launch COMMAND hyperclr_launch_tests)
set_tests_properties(ranks.launch PROPERTIES TIMEOUT 300 ENVIRONMENT "${environment}")
