#pragma once

#include "model/data/sparse.h"

namespace hyperclr {

// Makes random embeddings resemble those of their neighbours in the item graph, which training
// would otherwise spend its first epoch on. The number of threads changes no bit.
void add_graph_start(const Sparse& ifdg, std::span<float> embeddings, int threads);

}  // namespace hyperclr
