// Turns weights, windows and a step's random streams into the plain data that the reference takes.
#pragma once

#include "kernels/batch/batch.h"
#include "model/data/graphs.h"
#include "tests/reference/hyperclr.h"

namespace hyperclr::model_tests {

reference::Weights named(const std::vector<float>& weights, const Settings& settings,
                         int32_t items);

reference::Dense dense(const Sparse& matrix, int width);

// `step` hides the times of a share of the windows.
reference::Tokens tokens_of(const Histories& log, const std::vector<Window>& windows,
                            const Step& step = {}, double hidden_share = 0);

reference::DrawnViews drawn_views(const reference::Dense& item_graph, int fanout, const Step& step);

reference::Masks masks_of(const std::vector<Window>& windows, const reference::Recipe& recipe,
                          int dim, const Step& step);

}  // namespace hyperclr::model_tests
