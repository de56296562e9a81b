add_test(NAME layers.hold WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  COMMAND python3 -B -m tests.layers.check .)
add_test(NAME layers.catches_planted_faults WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  COMMAND python3 -B -m tests.layers.planted .)
