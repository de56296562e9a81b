# Turns CUDA on if the toolkit is there.
include(CheckLanguage)
check_language(CUDA)
if(NOT CMAKE_CUDA_COMPILER)
  message(STATUS "No CUDA toolkit: building for the CPU only")
  return()
endif()

# Machine code for Turing, Ampere (which Ada also runs) and Hopper; later GPUs compile the PTX.
set(CMAKE_CUDA_ARCHITECTURES "75-real;80-real;90" CACHE STRING "GPU architectures to build for")
enable_language(CUDA)
find_package(CUDAToolkit 12 REQUIRED)

# CMake 3.25 does not know nvcc's flag for C++20.
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA_STANDARD 20)
