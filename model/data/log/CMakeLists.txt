find_package(ZLIB REQUIRED)
find_package(date REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc)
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
  text.cpp
  text_file.cpp
  ties.cpp
  time_column.cpp
  write.cpp
  ../../files.cpp)
# Only ICU's UTF-8 macros are used, so its libraries are not linked.
target_include_directories(hyperclr_log SYSTEM
  PRIVATE ${CSV_INCLUDE_DIR} ${ICU_INCLUDE_DIRS} ${XXHASH_INCLUDE_DIR})
target_link_libraries(hyperclr_log
  PRIVATE date::date fmt::fmt ZLIB::ZLIB ${CSV_LIBRARY} ${XXHASH_LIBRARY})
