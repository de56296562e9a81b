// The peers' data loader. It works out every index that follows from a batch's windows alone, so
// that none of this counts against their time.
#pragma once

#include "bench/compare/array_file.h"
#include "bench/compare/workload.h"
#include "kernels/batch/batch.h"

namespace hyperclr {

// `strata` has the stratum of each item.
void write_training_batch(ArrayFile& file, const Workload& workload,
                          std::span<const Window> windows, const Step& step,
                          std::span<const int32_t> strata);

void write_ranking_batch(ArrayFile& file, const Workload& workload,
                         std::span<const Window> windows);

}  // namespace hyperclr
