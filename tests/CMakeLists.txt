find_package(GTest REQUIRED)
include(GoogleTest)

add_subdirectory(emulator)

# The CUDA back end, compiled by the host compiler for the emulated GPU. It loads cuBLAS and
# cuSPARSE by name, so links of those names lead to the emulator, ahead of any real ones.
set(stand_ins ${CMAKE_CURRENT_BINARY_DIR}/stand-ins)
file(MAKE_DIRECTORY ${stand_ins})
foreach(library libcublas.so.13 libcusparse.so.12)
  file(CREATE_LINK ../emulator/libhyperclr_emulator.so ${stand_ins}/${library} SYMBOLIC)
endforeach()
set_source_files_properties(${HYPERCLR_CUDA_SOURCES} PROPERTIES LANGUAGE CXX)
add_library(hyperclr_emulated_cuda STATIC ${HYPERCLR_CUDA_SOURCES})
target_link_libraries(hyperclr_emulated_cuda PUBLIC hyperclr_kernels hyperclr_emulator fmt::fmt)
target_link_options(hyperclr_emulated_cuda INTERFACE LINKER:--disable-new-dtags,-rpath,${stand_ins})

add_subdirectory(log)
add_subdirectory(reference)
add_subdirectory(model)
add_subdirectory(ops)
