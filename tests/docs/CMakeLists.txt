# Each page that has a shell example to run is a test.
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages})
foreach(page IN LISTS pages)
  file(READ ${page} text)
  if(text MATCHES "\n\n```(sh|console)\n")
    cmake_path(GET page STEM name)
    add_test(NAME docs.${name} COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/run_commands.py
                                       ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${page})
  endif()
endforeach()
