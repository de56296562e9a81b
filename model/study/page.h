#pragma once

#include "model/run/job.h"
#include "model/study/plots.h"

namespace hyperclr::study {

// The contents of a study's report.html.
std::string study_report(const Results& results, const Inputs& inputs, const Plots& plots);

}  // namespace hyperclr::study
