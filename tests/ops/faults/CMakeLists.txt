# Proof that the tests can fail. Each fault is planted in a copy of FILE, and only SOURCE, which
# is FILE or includes it, is compiled again. Its object then hides the one in the emulated library.
function(plant_fault name)
  cmake_parse_arguments(PARSE_ARGV 1 fault "" "FILE;SOURCE;TEXT;BECOMES;CASES;MODEL_CASES;SYMPTOM" "")
  set(tree ${CMAKE_CURRENT_BINARY_DIR}/${name})
  set(original ${PROJECT_SOURCE_DIR}/${fault_FILE})
  set(copy ${tree}/${fault_FILE})
  file(CONFIGURE OUTPUT ${tree}/text CONTENT "@fault_TEXT@" @ONLY)
  file(CONFIGURE OUTPUT ${tree}/becomes CONTENT "@fault_BECOMES@" @ONLY)
  add_custom_command(OUTPUT ${copy}
    COMMAND ${CMAKE_COMMAND} -DORIGINAL=${original} -DCOPY=${copy} -DTREE=${tree}
            -P ${CMAKE_CURRENT_SOURCE_DIR}/mutate.cmake
    DEPENDS ${original} ${tree}/text ${tree}/becomes mutate.cmake VERBATIM)

  set(source ${copy})
  if(fault_SOURCE)
    set(source ${PROJECT_SOURCE_DIR}/${fault_SOURCE})
    set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS ${copy})
  endif()
  set_source_files_properties(${source} PROPERTIES LANGUAGE CXX)

  set(program hyperclr_fault_${name})
  if(fault_MODEL_CASES)
    add_executable(${program} ../../model/emulated_main.cpp ${source})
    target_link_libraries(${program} PRIVATE hyperclr_model_cases)
    set(cases ${fault_MODEL_CASES})
  else()
    add_executable(${program} ../emulated_main.cpp ${source})
    target_link_libraries(${program} PRIVATE hyperclr_op_table)
    set(cases cuda.${fault_CASES})
  endif()
  target_include_directories(${program} BEFORE PRIVATE ${tree})
  target_compile_options(${program} PRIVATE -O1)
  target_link_libraries(${program} PRIVATE hyperclr_emulated_cuda)
  set_target_properties(${program} PROPERTIES
    EXPORT_COMPILE_COMMANDS OFF RUNTIME_OUTPUT_DIRECTORY ${tree})
  add_test(NAME ops.catches_${name}
    COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:${program}> -DCASES=${cases}
            -DSYMPTOM=${fault_SYMPTOM} -P ${CMAKE_CURRENT_SOURCE_DIR}/expect_failure.cmake)
endfunction()

plant_fault(dropped_barrier
  FILE kernels/cuda/tiles.cuh
  SOURCE kernels/attention/cuda.cu
  TEXT "stage(b, first, shared_.right);\n    __syncthreads();"
  BECOMES "stage(b, first, shared_.right);"
  CASES attention/heads_of_12
  SYMPTOM "wrong value at row")

# The message also shows that each op has an NVTX range.
plant_fault(dropped_wait
  FILE kernels/cuda/mma.cuh
  SOURCE kernels/ranking/cuda.cu
  TEXT "__pipeline_wait_prior(0);"
  BECOMES "__pipeline_wait_prior(1);"
  CASES score_candidates/bf16
  SYMPTOM "never waited for.*in range ScoreCandidates")

plant_fault(off_by_one
  FILE kernels/segments/cuda.cu
  TEXT "first_at_least(sorted_keys, size, key)"
  BECOMES "first_at_least(sorted_keys, size - 1, key)"
  CASES group/*
  SYMPTOM "wrong integer at")

plant_fault(host_read
  FILE kernels/product/cuda.cu
  TEXT "multiply(y, op.rows.capacity,"
  BECOMES "multiply(y, op.rows.size(),"
  CASES product/*
  SYMPTOM "emulated GPU fault: host access to device memory")

# The weights' gradient no longer waits for the gradient that it reads.
plant_fault(missing_edge
  FILE kernels/product/cuda.cu
  TEXT "uses.own(task.rows, task.x, task.g)"
  BECOMES "uses.own(task.rows, task.x)"
  MODEL_CASES Branches.*cuda_hyperclr
  SYMPTOM "a replay differs from direct launches")
