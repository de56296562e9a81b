// What reads a fixed number of events. A row is blocks of one width, side by side.
#pragma once

#include "tests/reference/dense.h"

namespace hyperclr::reference {

// Block k of row n is x's row n - k, or zero before the window. Positions are as in sequence.h.
Dense recent(const Dense& x, int count, const Integers& positions);

// Block j is the sum over k of weights[j][k] × block k.
Dense mix_blocks(const Dense& blocks, const Dense& weights);

Dense block_max(const Dense& blocks, int count);

// HGN's instance gate over blocks 0 .. positions[n]. `w_user` has a row for each block.
Dense gated_mean(const Dense& blocks, const Dense& u, const Dense& w_item, const Dense& w_user,
                 const Integers& positions);

}  // namespace hyperclr::reference
