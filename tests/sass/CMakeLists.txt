# The check on the GPU's machine code, and proof that each of its rules can fail.
if(NOT (HYPERCLR_CUDA AND CMAKE_CUDA_COMPILER))
  return()
endif()

add_library(hyperclr_faulty_sass STATIC faulty.cu)
set_target_properties(hyperclr_faulty_sass PROPERTIES
  CUDA_ARCHITECTURES "80-real;90-real" EXPORT_COMPILE_COMMANDS OFF)

add_test(NAME sass.follows_the_rules
  COMMAND ${PROJECT_SOURCE_DIR}/scripts/sass-check.sh $<TARGET_FILE:hyperclr_cuda>)
add_test(NAME sass.catches_each_fault
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/expect_faults.sh $<TARGET_FILE:hyperclr_faulty_sass>)
set_tests_properties(sass.follows_the_rules sass.catches_each_fault PROPERTIES
  SKIP_RETURN_CODE 77 ENVIRONMENT_MODIFICATION PATH=path_list_append:${CUDAToolkit_BIN_DIR})
