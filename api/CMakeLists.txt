include(CMakePackageConfigHelpers)
find_package(Threads REQUIRED)

# The programs link this, so that each stays one file.
add_library(hyperclr_api STATIC
  evaluate.cpp forget.cpp log.cpp model.cpp options.cpp recommend.cpp text_monitor.cpp train.cpp)
target_link_libraries(hyperclr_api PUBLIC hyperclr_model hyperclr_cuda PRIVATE fmt::fmt)

# What only the programs need of the library.
file(GLOB sources CONFIGURE_DEPENDS programs/*.cpp)
add_library(hyperclr_programs_api STATIC ${sources})
target_compile_options(hyperclr_programs_api PRIVATE -O1)
target_link_libraries(hyperclr_programs_api PRIVATE hyperclr_studies fmt::fmt PUBLIC hyperclr_api)

# The public interface for other projects. Of the libraries below, it exports only the file that
# defines messages.h.
add_library(hyperclr SHARED
  $<TARGET_OBJECTS:hyperclr_api> $<FILTER:$<TARGET_OBJECTS:hyperclr_base>,INCLUDE,/text.cpp>)
add_library(hyperclr::hyperclr ALIAS hyperclr)
target_compile_features(hyperclr INTERFACE cxx_std_20)
target_include_directories(hyperclr INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(hyperclr PRIVATE hyperclr_model hyperclr_cuda fmt::fmt Threads::Threads)
target_link_options(hyperclr PRIVATE LINKER:--exclude-libs,ALL)
if(NOT HYPERCLR_SANITIZE)  # a sanitizer's run time comes with the program
  target_link_options(hyperclr PRIVATE LINKER:--no-undefined)
endif()
set_target_properties(hyperclr PROPERTIES
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  INSTALL_RPATH $ORIGIN)  # where the plug-ins are

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/hyperclr)
install(TARGETS hyperclr EXPORT hyperclr INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/hyperclr TYPE INCLUDE)
install(EXPORT hyperclr NAMESPACE hyperclr:: FILE hyperclrConfig.cmake DESTINATION ${package})
write_basic_package_version_file(hyperclrConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/hyperclrConfigVersion.cmake DESTINATION ${package})
