find_package(date REQUIRED)
find_package(LibArchive REQUIRED)
find_package(simdjson REQUIRED)
find_package(ZLIB REQUIRED)
find_path(CSV_INCLUDE_DIR csv.h REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_library(XXHASH_LIBRARY xxhash REQUIRED)
find_path(ZSTD_INCLUDE_DIR zstd.h REQUIRED)
find_library(ZSTD_LIBRARY zstd REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(hyperclr_log STATIC ${sources})
# libarchive is loaded at run time, so only its headers are needed here.
target_include_directories(hyperclr_log SYSTEM
  PRIVATE ${CSV_INCLUDE_DIR} ${LibArchive_INCLUDE_DIRS} ${XXHASH_INCLUDE_DIR} ${ZSTD_INCLUDE_DIR})
target_link_libraries(hyperclr_log
  PUBLIC hyperclr_base nlohmann_json::nlohmann_json
  PRIVATE date::date fmt::fmt simdjson::simdjson ZLIB::ZLIB ${CMAKE_DL_LIBS} ${CSV_LIBRARY}
          ${ZSTD_LIBRARY})

find_package(Parquet CONFIG QUIET GLOBAL)
if(Parquet_FOUND)
  message(STATUS "Parquet: Arrow ${Parquet_VERSION}")
  # The programs look for the module in ../lib.
  add_library(hyperclr_parquet MODULE parquet/parquet_file.cpp dates.cpp)
  set_target_properties(hyperclr_parquet PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  target_link_libraries(hyperclr_parquet PRIVATE date::date fmt::fmt Parquet::parquet_shared)
  add_dependencies(hyperclr_log hyperclr_parquet)
  # An Arrow from conda needs the newer C++ library beside it, and a program loads that at its start.
  target_link_options(hyperclr_log
    INTERFACE LINKER:-rpath,$<TARGET_FILE_DIR:Parquet::parquet_shared>)
else()
  message(STATUS "Parquet: Arrow was not found, so it cannot be read")
endif()
