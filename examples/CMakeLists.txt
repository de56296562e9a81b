# A project of its own, which uses an installed HyperCLR; see docs/embedding.md.
cmake_minimum_required(VERSION 3.25)
project(hyperclr_example LANGUAGES CXX)

find_package(hyperclr 0.4 REQUIRED)
add_executable(embed embed.cpp)
target_link_libraries(embed PRIVATE hyperclr::hyperclr)
