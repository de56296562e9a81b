// Training for a program that has started its ranks. The public interface never starts any.
#pragma once

#include "include/hyperclr/train.h"
#include "kernels/ranks/ranks.h"

namespace hyperclr {

// Every rank calls this within Ranks::together(). Only the first gets metrics.
TrainResult train_to_folder(const LogSource& log, const TrainOptions& options,
                            const Monitor& monitor, Ranks& ranks);

}  // namespace hyperclr
