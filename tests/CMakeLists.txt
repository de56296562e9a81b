find_package(GTest REQUIRED)
include(GoogleTest)

add_subdirectory(emulator)
add_subdirectory(log)
