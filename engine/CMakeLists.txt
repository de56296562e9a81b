add_library(hyperclr_engine STATIC
  optimizer.cpp parameters.cpp program.cpp safetensors.cpp spare_memory.cpp tape.cpp
  ops/batch.cpp ops/dense.cpp ops/graph.cpp ops/loss.cpp ops/ranking.cpp ops/recent.cpp
  ops/periods.cpp ops/sampled.cpp ops/sequence.cpp ops/sparse.cpp)
target_link_libraries(hyperclr_engine PUBLIC hyperclr_kernels PRIVATE nlohmann_json::nlohmann_json)
