add_subdirectory(data/log)
