find_package(CLI11 REQUIRED)

add_library(hyperclr_command STATIC command.cpp log_options.cpp)
target_compile_definitions(hyperclr_command PRIVATE HYPERCLR_VERSION="${PROJECT_VERSION}")
target_link_libraries(hyperclr_command PUBLIC hyperclr_log CLI11::CLI11 fmt::fmt)

add_executable(hyperclr_data hyperclr_data.cpp)
target_link_libraries(hyperclr_data PRIVATE hyperclr_command)
