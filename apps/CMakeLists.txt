find_package(CLI11 REQUIRED)

# The programs only parse arguments and print, and CLI11 is slow to optimise.
add_compile_options(-O1)

add_library(hyperclr_command STATIC command.cpp log_options.cpp)
target_compile_definitions(hyperclr_command PRIVATE HYPERCLR_VERSION="${PROJECT_VERSION}")
target_link_libraries(hyperclr_command PUBLIC hyperclr_log CLI11::CLI11 fmt::fmt)

add_executable(hyperclr_data hyperclr_data.cpp)
target_link_libraries(hyperclr_data PRIVATE hyperclr_command)

add_executable(hyperclr_train hyperclr_train.cpp progress.cpp)
target_link_libraries(hyperclr_train PRIVATE hyperclr_command hyperclr_model hyperclr_cuda)

add_executable(hyperclr_recommend hyperclr_recommend.cpp)
target_link_libraries(hyperclr_recommend PRIVATE hyperclr_command hyperclr_model hyperclr_cuda)
