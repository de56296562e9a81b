// The hypergraph, the sampled views and attention over them.
#pragma once

#include "tests/reference/dense.h"

namespace hyperclr::reference {

// H [items × edges]. The columns of the hidden edges are zero.
Dense incidence(int items, const Lists& items_of_edge, const Integers& hidden = {});

// One over the sum of each row, a sum of 0 counting as 1: D⁻¹ of H, or B⁻¹ of Hᵀ, as a vector.
Dense inverse_degrees(const Dense& h);

// Eq. 9-10: x + P x + ... + P^rounds x,  P = D⁻¹ H B⁻¹ Hᵀ
Dense hypergraph_convolution(const Dense& h, const Dense& x, int rounds);

// For each node, the fewest steps along `drawn` from a seed, or limit + 1 if that is more.
Integers hops_from(const Integers& seeds, const Lists& drawn, int limit);

// Eq. 5-7: y_i = Σ_j softmax_j(query_i·key_n + bias_ij) value_n,  n = neighbours[i][j]
Dense graph_attention(const Dense& queries, const Dense& keys, const Dense& values,
                      const Lists& neighbours, const Dense& bias);

}  // namespace hyperclr::reference
