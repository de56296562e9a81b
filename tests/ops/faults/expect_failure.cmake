# Passes only if PROGRAM fails on CASES, with output that matches SYMPTOM.
execute_process(COMMAND ${PROGRAM} --gtest_filter=${CASES}
  RESULT_VARIABLE status OUTPUT_VARIABLE output ERROR_VARIABLE output)
if(status EQUAL 0)
  message(FATAL_ERROR "The planted fault went unnoticed:\n${output}")
elseif(NOT output MATCHES "${SYMPTOM}")
  message(FATAL_ERROR "The tests failed (${status}), but not with \"${SYMPTOM}\":\n${output}")
endif()
