// The files of a study. docs/study.md describes them.
#pragma once

#include "model/run/job.h"
#include "model/study/results.h"

namespace hyperclr::study {

std::filesystem::path run_folder(const std::filesystem::path& study, const std::string& variant,
                                 int32_t seed);

// Throws if the results would replace a file that no study wrote.
void check_folder(const std::filesystem::path& study);
// Makes the folder, and marks it as a study's.
void claim_folder(const std::filesystem::path& study);

void write_results(const std::filesystem::path& study, const Results& results,
                   const Inputs& inputs);

}  // namespace hyperclr::study
