find_package(Boost 1.74 REQUIRED)

add_library(hyperclr_studies STATIC
  folder.cpp page.cpp plan.cpp plots.cpp results.cpp run_state.cpp statistics.cpp
  study.cpp tables.cpp)
# A study's time goes into its runs, and this code is slow to optimise.
target_compile_options(hyperclr_studies PRIVATE -O1)
target_link_libraries(hyperclr_studies PUBLIC hyperclr_model hyperclr_cuda PRIVATE Boost::headers fmt::fmt)
