// What mpirun or srun has started this process as.
#pragma once

#include "kernels/ranks/ranks.h"

namespace hyperclr {

struct Launch {
  int rank = 0;
  int size = 1;
};

// From the environment, so it needs no MPI. With HYPERCLR_ALONE=1, a process is the only one.
Launch launch_of_process();

// Unless told how to bind, Open MPI holds one or two ranks to a core each, and leaves the rest of
// the machine idle. This gives back the launcher's cores. Call it before any thread starts.
void undo_default_binding();

// Starts MPI, if there are several processes; each must call this, once. From then on,
// permitted_cores() is this rank's share of its machine.
Ranks start_ranks();

}  // namespace hyperclr
