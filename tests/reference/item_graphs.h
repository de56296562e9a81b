// The item-to-item matrices, dense. A zero is a missing edge.
#pragma once

#include "tests/reference/dense.h"

namespace hyperclr::reference {

// Σ distance^power over the times that the column's item follows the row's.
Dense forward_sums(int items, const Lists& histories, int window, int power = -1);

// Eq. 1-4: w_ij = 2 Σ(1 / distance) / (D_ii + D_jj), over the pairs of events within `window`.
Dense ifdg(int items, const Lists& histories, int window);

// The same as the paper has it: w_ij = 2 Count / ΔD / (D_ii + D_jj), with ΔD the summed distance.
Dense mean_distance_ifdg(int items, const Lists& histories, int window);

// Keeps the `most` largest entries of each row. Among equals, the lower column wins.
Dense strongest(const Dense& weights, int most);

// The columns of each row's edges, in order.
Lists neighbours(const Dense& weights);

}  // namespace hyperclr::reference
