find_package(GTest REQUIRED)
include(GoogleTest)

add_subdirectory(emulator)

# The CUDA back end, compiled by the host compiler for the emulated GPU. It loads NVIDIA's
# libraries by name, so links of those names lead to the emulator, ahead of any real ones.
set(stand_ins ${CMAKE_CURRENT_BINARY_DIR}/stand-ins)
file(MAKE_DIRECTORY ${stand_ins})
foreach(library libcublas.so.13 libcusparse.so.12 libnccl.so.2)
  file(CREATE_LINK ../emulator/libhyperclr_emulator.so ${stand_ins}/${library} SYMBOLIC)
endforeach()
set_source_files_properties(${HYPERCLR_CUDA_SOURCES} PROPERTIES LANGUAGE CXX)
add_library(hyperclr_emulated_cuda STATIC ${HYPERCLR_CUDA_SOURCES})
target_link_libraries(hyperclr_emulated_cuda PUBLIC hyperclr_kernels hyperclr_emulator fmt::fmt)
target_link_options(hyperclr_emulated_cuda INTERFACE LINKER:-rpath,${stand_ins})

# The trainer on the emulated GPU, whose --profile gives the shape of a step without a real one.
add_executable(hyperclr_emulated_train
  ${PROJECT_SOURCE_DIR}/apps/hyperclr_train.cpp $<TARGET_OBJECTS:hyperclr_emulated_cuda>)
target_link_libraries(hyperclr_emulated_train PRIVATE hyperclr_emulator hyperclr_command)
target_compile_options(hyperclr_emulated_train PRIVATE -O0)
set_target_properties(hyperclr_emulated_train PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

add_subdirectory(api)
add_subdirectory(docs)
add_subdirectory(fuzz)
add_subdirectory(install)
add_subdirectory(layers)
add_subdirectory(log)
add_subdirectory(reference)
add_subdirectory(model)
add_subdirectory(ops)
add_subdirectory(protocol)
add_subdirectory(python)
add_subdirectory(ranks)
add_subdirectory(run)
add_subdirectory(sass)
add_subdirectory(serve)
add_subdirectory(study)

add_library(hyperclr_flag_spelling OBJECT support/flag_spelling.cpp)
foreach(suite emulated_model emulated_rank log model no_memory protocol rank run)
  if(TARGET hyperclr_${suite}_tests)
    target_link_libraries(hyperclr_${suite}_tests PRIVATE hyperclr_flag_spelling)
  endif()
endforeach()

if(HYPERCLR_BENCH)
  add_test(NAME pack.runs_in_a_bare_root
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/pack/bare_root.sh ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  set_tests_properties(pack.runs_in_a_bare_root PROPERTIES SKIP_RETURN_CODE 77 RUN_SERIAL ON)

  add_test(NAME peers.libtorch_agrees WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    COMMAND python3 -m bench.compare --check only --contenders libtorch
            --worker $<TARGET_FILE:hyperclr_bench_worker> --peers ${PROJECT_BINARY_DIR}/peers)
  set_tests_properties(peers.libtorch_agrees PROPERTIES SKIP_RETURN_CODE 77)
endif()
