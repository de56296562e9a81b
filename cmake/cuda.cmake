# Turns CUDA on if the toolkit is there.
include(CheckLanguage)
find_package(CUDAToolkit 12 QUIET)
if(CUDAToolkit_FOUND)
  set(ENV{CUDACXX} ${CUDAToolkit_NVCC_EXECUTABLE})  # it may not be on the path
  check_language(CUDA)
endif()
if(NOT CMAKE_CUDA_COMPILER)
  message(STATUS "No working CUDA toolkit of version 12 or later: building for the CPU only")
  return()
endif()

# Machine code for Turing, Ampere (which Ada also runs) and Hopper; later GPUs compile the PTX.
set(CMAKE_CUDA_ARCHITECTURES "75-real;80-real;90" CACHE STRING "GPU architectures to build for")
enable_language(CUDA)

# CMake 3.25 does not know nvcc's flag for C++20.
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA_STANDARD 20)
