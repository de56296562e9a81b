find_package(ZLIB REQUIRED)
find_package(date REQUIRED)
find_path(CSV_INCLUDE_DIR csv.h REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_library(XXHASH_LIBRARY xxhash REQUIRED)

add_library(hyperclr_log STATIC
  column_names.cpp
  csv_columns.cpp
  csv_parser.cpp
  csv_table.cpp
  dates.cpp
  events.cpp
  id_table.cpp
  read.cpp
  read_csv.cpp
  read_words.cpp
  synth.cpp
  text_file.cpp
  ties.cpp
  time_column.cpp
  write.cpp)
target_include_directories(hyperclr_log SYSTEM
  PRIVATE ${CSV_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR})
target_link_libraries(hyperclr_log
  PUBLIC hyperclr_io
  PRIVATE date::date fmt::fmt ZLIB::ZLIB ${CSV_LIBRARY} ${XXHASH_LIBRARY})
