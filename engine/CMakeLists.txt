add_library(hyperclr_engine STATIC
  optimizer.cpp parameters.cpp program.cpp safetensors.cpp spare_memory.cpp tape.cpp
  ops/batch.cpp ops/dense.cpp ops/graph.cpp ops/loss.cpp ops/ranking.cpp ops/recent.cpp
  ops/periods.cpp ops/processes.cpp ops/sampled.cpp ops/sequence.cpp ops/sparse.cpp processes/launch.cpp)
target_link_libraries(hyperclr_engine
  PUBLIC hyperclr_kernels PRIVATE fmt::fmt nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
if(MPI_FOUND)
  # The programs look for the module in ../lib.
  add_library(hyperclr_mpi MODULE processes/mpi_module.cpp)
  set_target_properties(hyperclr_mpi PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  target_link_libraries(hyperclr_mpi PRIVATE MPI::MPI_CXX)
  add_dependencies(hyperclr_engine hyperclr_mpi)
else()
  message(STATUS "MPI was not found, so a run can have only one process")
endif()
