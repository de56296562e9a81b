find_package(ICU REQUIRED COMPONENTS uc)
file(GLOB sources CONFIGURE_DEPENDS base/*.cpp)
add_library(hyperclr_base STATIC ${sources})
# Only ICU's UTF-8 macros are used, so its libraries are not linked.
target_include_directories(hyperclr_base SYSTEM PRIVATE ${ICU_INCLUDE_DIRS})
target_link_libraries(hyperclr_base PRIVATE fmt::fmt nlohmann_json::nlohmann_json)

add_subdirectory(data/read)

find_package(Eigen3 REQUIRED NO_MODULE)
# A program also links hyperclr_cuda, for open_cuda().
file(GLOB sources CONFIGURE_DEPENDS
  data/*.cpp evaluate/*.cpp networks/*.cpp rank/*.cpp recommend/*.cpp report/*.cpp
  run/*.cpp settings/*.cpp train/*.cpp)
add_library(hyperclr_model STATIC ${sources})
target_compile_definitions(hyperclr_model PRIVATE EIGEN_DONT_PARALLELIZE
  HYPERCLR_VERSION="${PROJECT_VERSION}"
  HYPERCLR_COMPILER="${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
target_include_directories(hyperclr_model SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_link_libraries(hyperclr_model
  PUBLIC hyperclr_engine hyperclr_log nlohmann_json::nlohmann_json
  PRIVATE Eigen3::Eigen fmt::fmt ${XXHASH_LIBRARY})

# A report carries style.css as a string.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS report/style.css)
file(READ report/style.css style)
file(CONFIGURE OUTPUT report/style.h @ONLY
  CONTENT "#pragma once\ninline constexpr const char* kStyle = R\"css(@style@)css\";\n")
set_source_files_properties(report/page.cpp PROPERTIES INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR})

add_subdirectory(study)
