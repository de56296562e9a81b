# Writes COPY: ORIGINAL, with the contents of TREE/text replaced by those of TREE/becomes.
foreach(part text becomes)
  file(READ ${TREE}/${part} ${part})
  string(STRIP "${${part}}" ${part})
endforeach()
file(READ ${ORIGINAL} source)
string(FIND "${source}" "${text}" first)
string(FIND "${source}" "${text}" last REVERSE)
if(first EQUAL -1 OR NOT first EQUAL last)
  message(FATAL_ERROR "To plant a fault, ${ORIGINAL} must hold this exactly once:\n  ${text}\n"
                      "Update tests/ops/faults/CMakeLists.txt.")
endif()
string(REPLACE "${text}" "${becomes}" source "${source}")
file(WRITE ${COPY} "${source}")
