// Training for a program that has started its processes. The public interface never starts any.
#pragma once

#include "include/hyperclr/train.h"
#include "kernels/processes/processes.h"

namespace hyperclr {

// Every process calls this within Processes::together(). Only the first gets metrics.
TrainResult train_to_folder(const LogSource& log, const TrainOptions& options,
                            const Monitor& monitor, Processes& processes);

}  // namespace hyperclr
