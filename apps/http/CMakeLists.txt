find_package(Boost 1.74 REQUIRED)
find_package(simdjson REQUIRED)
find_package(Threads REQUIRED)

add_library(hyperclr_http STATIC http.cpp)
# Beast is slow to optimise, and a request's time goes into scoring and system calls.
target_compile_options(hyperclr_http PRIVATE -O1)
target_compile_definitions(hyperclr_http PRIVATE BOOST_BEAST_USE_STD_STRING_VIEW)
target_link_libraries(hyperclr_http PRIVATE hyperclr_api Boost::headers fmt::fmt Threads::Threads)

# The program carries openapi.json as a string.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS openapi.json)
file(READ openapi.json openapi)
file(CONFIGURE OUTPUT openapi.h @ONLY
  CONTENT "#pragma once\ninline constexpr const char* kOpenApi = R\"json(${openapi})json\";\n")

add_library(hyperclr_service STATIC access.cpp requests.cpp service.cpp statistics.cpp)
target_include_directories(hyperclr_service PRIVATE ${PROJECT_BINARY_DIR})
target_link_libraries(hyperclr_service
  PUBLIC hyperclr_http hyperclr_programs_api
  PRIVATE Boost::headers fmt::fmt simdjson::simdjson)
