add_executable(hyperclr_bench_step step.cpp)
target_compile_options(hyperclr_bench_step PRIVATE -O1)
target_link_libraries(hyperclr_bench_step PRIVATE hyperclr_command hyperclr_model hyperclr_cuda)

find_package(benchmark REQUIRED)
find_package(hwy REQUIRED)
find_library(DNNL_LIBRARY dnnl REQUIRED)
add_executable(hyperclr_bench_kernels kernels.cpp)
target_compile_definitions(hyperclr_bench_kernels PRIVATE HWY_COMPILE_ONLY_STATIC)
target_compile_options(hyperclr_bench_kernels PRIVATE -march=native -fno-math-errno)
# The shared OpenMP comes first, so that oneDNN and the kernels use the same one.
target_link_libraries(hyperclr_bench_kernels
  PRIVATE gomp hyperclr_kernels hwy::hwy benchmark::benchmark_main ${DNNL_LIBRARY})

add_subdirectory(peers)
