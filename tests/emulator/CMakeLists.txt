find_package(Boost REQUIRED COMPONENTS context)

add_library(hyperclr_emulator SHARED
  async_copy.cpp block.cpp cublas.cpp cusparse.cpp fault.cpp instructions.cpp launch.cpp memory.cpp
  nccl.cpp runtime.cpp stream.cpp)
target_include_directories(hyperclr_emulator PUBLIC include ${PROJECT_SOURCE_DIR})
target_link_libraries(hyperclr_emulator PRIVATE Boost::context fmt::fmt ${CMAKE_DL_LIBS})
target_compile_options(hyperclr_emulator PRIVATE -fno-semantic-interposition)

# Kernels read floats as float4 and say `#pragma unroll`. A misaligned access stops a GPU.
target_compile_options(hyperclr_emulator INTERFACE
  -fno-strict-aliasing -Wno-unknown-pragmas -fsanitize=alignment -fno-sanitize-recover=alignment)
target_link_options(hyperclr_emulator INTERFACE
  -fsanitize=alignment LINKER:-T,${CMAKE_CURRENT_SOURCE_DIR}/launch_bounds.ld)

set(test_sources
  tests/kernel_test.cu tests/library_test.cu tests/memory_test.cu tests/nccl_test.cu
  tests/stream_test.cu tests/tensor_test.cu)
set_source_files_properties(${test_sources} PROPERTIES LANGUAGE CXX)
add_executable(hyperclr_emulator_tests ${test_sources})
target_link_libraries(hyperclr_emulator_tests PRIVATE hyperclr_emulator GTest::gtest_main)
gtest_discover_tests(hyperclr_emulator_tests)

add_test(NAME emulator.refuses_bf16_in_turing_code
  COMMAND ${CMAKE_COMMAND} -E env HYPERCLR_EMULATOR_ARCH=75
          $<TARGET_FILE:hyperclr_emulator_tests> --gtest_filter=TensorTest.Multiplies*)
set_tests_properties(emulator.refuses_bf16_in_turing_code PROPERTIES
  PASS_REGULAR_EXPRESSION "needs code for sm_80")
