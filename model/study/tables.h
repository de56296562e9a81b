#pragma once

#include "model/report/table.h"
#include "model/study/results.h"

namespace hyperclr::study {

// Test scores against the whole catalogue, with the validation score and the paired test.
report::Table full_table(const Results& results);
// Test scores under the paper's protocol.
report::Table shortlist_table(const Results& results);
// Epochs and seconds.
report::Table cost_table(const Results& results);

// Every figure at full precision, with a row for each variant or for each run.
std::string summary_csv(const Results& results);
std::string runs_csv(const Results& results);

}  // namespace hyperclr::study
