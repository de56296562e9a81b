cmake_minimum_required(VERSION 3.25)
project(hyperclr VERSION 0.4.0 LANGUAGES CXX)

option(HYPERCLR_CUDA "Build the CUDA back end if the toolkit is found" ON)
option(HYPERCLR_TESTS "Build the tests and the emulated device" OFF)
option(HYPERCLR_BENCH "Build the benchmarks" OFF)
set(HYPERCLR_SANITIZE "" CACHE STRING "Build with sanitizers: address (and undefined), or thread")

if(CMAKE_CXX_COMPILER_ID STREQUAL Clang AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "Clang before 16 cannot compile libstdc++'s ranges; use g++ or a newer Clang")
endif()

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
# A copy of the programs finds libraries that travel beside it, as in the GPU pack.
add_link_options(LINKER:--disable-new-dtags)
set(CMAKE_BUILD_RPATH $ORIGIN/../lib)

set(CMAKE_INSTALL_LIBDIR lib CACHE STRING "Where the library and the plug-ins are installed")
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME hyperclr)
include(GNUInstallDirs)

include_directories(${PROJECT_SOURCE_DIR})
# Designated initialisers leave optional fields at their defaults on purpose.
add_compile_options(
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow;-Wno-missing-field-initializers>")
# Else position-independent code may not inline a call to a function of its own.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fno-semantic-interposition>)

if(HYPERCLR_SANITIZE)
  include(cmake/sanitizers.cmake)
endif()

find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
if(HYPERCLR_CUDA)
  include(cmake/cuda.cmake)
endif()

add_subdirectory(kernels)
add_subdirectory(engine)
add_subdirectory(model)
add_subdirectory(api)
add_subdirectory(apps)
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/install.cmake)
endif()
if(HYPERCLR_BENCH)
  add_subdirectory(bench)
endif()
if(HYPERCLR_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
