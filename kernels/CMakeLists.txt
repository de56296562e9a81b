find_package(Threads REQUIRED)
find_package(hwy REQUIRED)

add_library(hyperclr_kernels STATIC
  common/arena.cpp common/op_name.cpp cpu/control_groups.cpp cpu/device.cpp cpu/thread_pool.cpp
  processes/device.cpp processes/processes.cpp)
target_link_libraries(hyperclr_kernels PUBLIC Threads::Threads PRIVATE hwy::hwy fmt::fmt)

# The CPU kernels are compiled once for each instruction set, in a namespace of that name.
function(add_instruction_set name)
  add_library(hyperclr_cpu_${name} OBJECT
    cpu/table.cpp attention/cpu.cpp feed_forward/cpu.cpp loss/cpu.cpp product/cpu.cpp
    ranking/cpu.cpp readout/cpu.cpp segments/cpu.cpp)
  target_compile_definitions(hyperclr_cpu_${name} PRIVATE HYPERCLR_ISA=${name} HWY_COMPILE_ONLY_STATIC)
  target_compile_options(hyperclr_cpu_${name} PRIVATE
    -O3 -ffp-contract=fast -fno-math-errno -fno-trapping-math ${ARGN})
  target_link_libraries(hyperclr_cpu_${name} PRIVATE hwy::hwy)
  target_sources(hyperclr_kernels PRIVATE $<TARGET_OBJECTS:hyperclr_cpu_${name}>)
  # The linter needs one compile command for each file, and takes that of the widest set.
  get_property(narrower GLOBAL PROPERTY HYPERCLR_INSTRUCTION_SETS)
  foreach(set IN LISTS narrower)
    set_target_properties(hyperclr_cpu_${set} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  endforeach()
  set_property(GLOBAL APPEND PROPERTY HYPERCLR_INSTRUCTION_SETS ${name})
endfunction()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  # Highway's NEON functions inline only into code that may use AES. No kernel does.
  set(neon -march=armv8-a+crypto)
endif()
add_instruction_set(baseline ${neon})
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(sse4 -msse4.2 -maes -mpclmul)
  set(avx2 ${sse4} -mavx2 -mfma -mf16c -mbmi -mbmi2)
  set(avx512 ${avx2} -mavx512f -mavx512vl -mavx512dq -mavx512bw -mprefer-vector-width=512)
  if(HYPERCLR_SANITIZE)  # each set is slow to compile with a sanitizer
    add_instruction_set(avx2 ${avx2} -O1)
    target_compile_options(hyperclr_cpu_baseline PRIVATE -O0)
  else()
    add_instruction_set(sse4 ${sse4})
    add_instruction_set(avx2 ${avx2})
    add_instruction_set(avx512 ${avx512})
    add_instruction_set(avx512bf16 ${avx512} -mavx512bf16)
  endif()
endif()

# open_cuda() comes from hyperclr_cuda. The tests link the same sources, emulated, in its place.
set(cuda_sources cuda/chain.cu cuda/device.cpp cuda/graph.cpp cuda/libraries.cpp cuda/schedule.cpp
                 cuda/table.cu cuda/uses.cpp attention/cuda.cu hypergraph/cuda.cu loss/cuda.cu
                 loss/cuda_passes.cu loss/cuda_tensor.cu product/cuda.cu ranking/cuda.cu
                 readout/cuda.cu segments/cuda.cu)
list(TRANSFORM cuda_sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
set(HYPERCLR_CUDA_SOURCES ${cuda_sources} ${CMAKE_CURRENT_SOURCE_DIR}/cuda/nccl.cpp PARENT_SCOPE)

if(HYPERCLR_CUDA AND CMAKE_CUDA_COMPILER)
  add_library(hyperclr_cuda STATIC ${cuda_sources})
  target_link_libraries(hyperclr_cuda PRIVATE CUDA::cudart_static fmt::fmt ${CMAKE_DL_LIBS})
  target_compile_options(hyperclr_cuda PRIVATE
    "$<$<COMPILE_LANGUAGE:CUDA>:-lineinfo;-Xfatbin=-compress-all;-Xptxas=-warn-spills,-warn-lmem-usage>")
  set_target_properties(hyperclr_cuda PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  # NCCL is loaded at run time, so only its header is needed here.
  find_path(NCCL_INCLUDE_DIR nccl.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
  if(NCCL_INCLUDE_DIR)
    target_sources(hyperclr_cuda PRIVATE cuda/nccl.cpp)
    target_include_directories(hyperclr_cuda SYSTEM PRIVATE ${NCCL_INCLUDE_DIR})
  else()
    message(STATUS "NCCL was not found, so a run can use only one GPU")
    target_sources(hyperclr_cuda PRIVATE cuda/nccl_absent.cpp)
  endif()
else()
  add_library(hyperclr_cuda STATIC cuda/absent.cpp)
endif()
target_link_libraries(hyperclr_cuda PUBLIC hyperclr_kernels)
