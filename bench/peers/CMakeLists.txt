# The peers themselves are built by build.sh, which needs nothing but g++ and the torch wheel.
add_executable(hyperclr_bench_worker
  ../compare/batches.cpp ../compare/worker.cpp ../compare/workload.cpp)
target_compile_options(hyperclr_bench_worker PRIVATE -O2 -ffp-contract=fast)
target_link_libraries(hyperclr_bench_worker PRIVATE hyperclr_command)
