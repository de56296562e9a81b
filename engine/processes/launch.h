// What mpirun or srun has started this process as.
#pragma once

#include "kernels/processes/processes.h"

namespace hyperclr {

struct Launch {
  int process = 0;
  int size = 1;
};

// From the environment, so it needs no MPI. With HYPERCLR_ALONE=1, a process is the only one.
Launch launch_of_process();

// Unless told how to bind, Open MPI holds one or two processes to a core each, and leaves the rest
// of the machine idle. This gives back the launcher's cores. Call it before any thread starts.
void undo_default_binding();

// Starts MPI, if there are several processes; each must call this, once. From then on,
// permitted_cores() is this process's share of its machine.
Processes start_processes();

}  // namespace hyperclr
