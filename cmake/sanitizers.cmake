# HYPERCLR_SANITIZE: a build that is quick to compile, and stops at the first fault.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  message(FATAL_ERROR "HYPERCLR_SANITIZE needs Clang; set CMAKE_CXX_COMPILER to clang++")
endif()
set(sanitizers ${HYPERCLR_SANITIZE})
if(HYPERCLR_SANITIZE STREQUAL address)
  set(sanitizers address,undefined,float-cast-overflow)
  add_compile_definitions(HYPERCLR_ADDRESS_SANITIZER)
elseif(NOT HYPERCLR_SANITIZE STREQUAL thread)
  message(FATAL_ERROR "HYPERCLR_SANITIZE is '${HYPERCLR_SANITIZE}'; give address or thread")
endif()

set(CMAKE_BUILD_TYPE Sanitize)
set(CMAKE_CXX_FLAGS_SANITIZE "-O1 -g1 -fno-omit-frame-pointer -fno-sanitize-recover=all")
string(APPEND CMAKE_CXX_FLAGS_SANITIZE " -fsanitize=${sanitizers}")
string(APPEND CMAKE_CXX_FLAGS_SANITIZE
  " -fsanitize-ignorelist=${CMAKE_CURRENT_LIST_DIR}/sanitizer_ignores.txt")
# Catches an index that is past a vector's size but within its capacity.
add_compile_definitions(_GLIBCXX_ASSERTIONS)
add_compile_definitions(HYPERCLR_SANITIZED)
