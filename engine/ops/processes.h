// Ops that exchange rows with the other processes. With one process they record nothing.
#pragma once

#include "engine/tape.h"

namespace hyperclr {

// In place. `rows` are the same on every process.
void sum_over_processes(Tape& tape, Rows rows, Out x);

// The rows of the whole batch, from those of this process's share.
Tensor of_all_processes(const Tensor& x);
// The reverse, for rows that this process has computed for the whole batch. Nothing travels.
Tensor share_of(const Tensor& x, Rows own);

// The rows of a table that any process has named, if there are any, with the sums of their
// gradients. Only those rows travel. The tape has gone backward.
NamedRows merge_over_processes(const NamedRows& own, int32_t table_rows);

}  // namespace hyperclr
