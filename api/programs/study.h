// Trains several variants on one split, and compares them. docs/study.md has the rules.
#pragma once

#include "include/hyperclr/train.h"

namespace hyperclr {

// What varies is given by exactly one of the first three.
struct StudyDesign {
  std::optional<std::vector<std::string>> compare;  // models
  bool ablate = false;
  std::optional<std::string> sweep;  // "KEY=V,V,..."
  int32_t seeds = 3;
};

// Trains the runs that the folder `options.out` lacks, and writes the tables, plots and report
// there. Returns the table of test scores, in Markdown.
std::string run_study(const LogSource& log, const StudyDesign& design, const TrainOptions& options,
                      const Monitor& monitor);

}  // namespace hyperclr
