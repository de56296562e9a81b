find_package(CLI11 REQUIRED)

add_subdirectory(http)

# The programs only parse arguments and print, and CLI11 is slow to optimise.
add_compile_options(-O1)

file(GLOB programs CONFIGURE_DEPENDS hyperclr_*.cpp)
file(GLOB shared CONFIGURE_DEPENDS cli/*.cpp)

add_library(hyperclr_command STATIC ${shared})
target_compile_definitions(hyperclr_command PRIVATE HYPERCLR_VERSION="${PROJECT_VERSION}")
target_link_libraries(hyperclr_command PUBLIC hyperclr_programs_api CLI11::CLI11 fmt::fmt
  nlohmann_json::nlohmann_json)

foreach(source IN LISTS programs)
  cmake_path(GET source STEM program)
  add_executable(${program} ${source})
  target_link_libraries(${program} PRIVATE hyperclr_command)
endforeach()
target_link_libraries(hyperclr_serve PRIVATE hyperclr_service)
