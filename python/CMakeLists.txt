# The wheel, as pyproject.toml has it built. To compile only the binding, name an installed library:
#   pip install . -C cmake.define.hyperclr_DIR=PREFIX/lib/cmake/hyperclr
cmake_minimum_required(VERSION 3.25)
project(hyperclr_python LANGUAGES CXX)

set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
set(CMAKE_INSTALL_RPATH $ORIGIN)

if(hyperclr_DIR)
  find_package(hyperclr ${SKBUILD_PROJECT_VERSION} EXACT REQUIRED)
else()
  add_subdirectory(.. library EXCLUDE_FROM_ALL)
endif()
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_core NB_SUPPRESS_WARNINGS call.cpp module.cpp)
target_compile_definitions(_core PRIVATE HYPERCLR_VERSION="${SKBUILD_PROJECT_VERSION}")
target_compile_options(_core PRIVATE -Wall -Wextra -Wno-missing-field-initializers)
target_link_libraries(_core PRIVATE hyperclr::hyperclr)

install(TARGETS _core DESTINATION hyperclr COMPONENT python)
# A wheel holds no links, so the library goes in under the name that the module asks for.
install(PROGRAMS $<TARGET_FILE:hyperclr::hyperclr> DESTINATION hyperclr COMPONENT python
  RENAME $<TARGET_SONAME_FILE_NAME:hyperclr::hyperclr>)
install(PROGRAMS $<TARGET_FILE_DIR:hyperclr::hyperclr>/libhyperclr_parquet.so OPTIONAL
  DESTINATION hyperclr COMPONENT python)
