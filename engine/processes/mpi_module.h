// The module that alone links MPI, so that one process needs none.
#pragma once

#include "kernels/processes/transport.h"

// Starts MPI. The caller owns the result, and ends MPI by destroying it.
extern "C" hyperclr::Transport* hyperclr_open_mpi();
