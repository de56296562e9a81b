find_package(benchmark REQUIRED)
add_executable(hyperclr_bench_kernels kernels.cpp ../tests/model/watched_device.cpp)
target_compile_options(hyperclr_bench_kernels PRIVATE -O2 -ffp-contract=fast)
target_link_libraries(hyperclr_bench_kernels
  PRIVATE hyperclr_model hyperclr_cuda benchmark::benchmark fmt::fmt)

find_package(hwy REQUIRED)
find_library(DNNL_LIBRARY dnnl REQUIRED)
add_executable(hyperclr_bench_alternatives alternatives.cpp)
target_compile_definitions(hyperclr_bench_alternatives PRIVATE HWY_COMPILE_ONLY_STATIC)
target_compile_options(hyperclr_bench_alternatives PRIVATE -march=native -fno-math-errno)
# OpenMP is oneDNN's.
target_link_libraries(hyperclr_bench_alternatives
  PRIVATE gomp hyperclr_kernels hwy::hwy benchmark::benchmark_main ${DNNL_LIBRARY})

add_executable(hyperclr_bench_api api.cpp)
target_link_libraries(hyperclr_bench_api PRIVATE hyperclr::hyperclr)

add_subdirectory(peers)
