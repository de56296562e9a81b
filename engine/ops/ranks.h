// Ops that exchange rows with the other ranks. With one rank they record nothing.
#pragma once

#include "engine/tape.h"

namespace hyperclr {

// In place. `rows` are the same on every rank.
void sum_over_ranks(Tape& tape, Rows rows, Out x);

// The rows of the whole batch, from those of this rank's share.
Tensor of_all_ranks(const Tensor& x);
// The reverse, for rows that this rank has computed for the whole batch. Nothing travels.
Tensor share_of(const Tensor& x, Rows own);

// The rows of a table that any rank has named, if there are any, with the sums of their gradients.
// Only those rows travel. The tape has gone backward.
NamedRows merge_over_ranks(const NamedRows& own, int32_t table_rows);

}  // namespace hyperclr
