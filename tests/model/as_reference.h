// Turns weights, windows and a step's random streams into the plain data that the reference takes.
#pragma once

#include <ostream>

#include "kernels/batch/batch.h"
#include "model/data/graphs.h"
#include "model/data/split.h"
#include "tests/reference/hyperclr.h"

namespace hyperclr::model_tests {

// One model, described to the product and to the reference.
struct Variant {
  const char* name;
  const char* assignments;
  reference::Recipe recipe;
  bool timed = true;

  friend std::ostream& operator<<(std::ostream& out, const Variant& v) { return out << v.name; }
};

reference::Weights named(const std::vector<float>& weights, const Settings& settings, int32_t items,
                         int32_t users = 0);

reference::Dense dense(const Sparse& matrix, int width);

// Every event but a user's first, as a target.
struct Prefixes {
  std::vector<Query> queries;
  std::vector<Window> windows;
  reference::Lists histories;
};
Prefixes every_prefix(const Histories& log, int32_t max_len);

// `step` hides the times of a share of the windows.
reference::Tokens tokens_of(const Histories& log, const std::vector<Window>& windows,
                            const Step& step = {}, double hidden_share = 0);

reference::DrawnViews drawn_views(const reference::Dense& item_graph, int fanout, const Step& step);

// A row for each token. Sites count a step's random ops, in the order that the model applies them.
reference::Dense mask_of(const std::vector<Window>& windows, const Step& step, int site, int width,
                         double rate, int first_draw = 0);

reference::Masks masks_of(const std::vector<Window>& windows, const reference::Recipe& recipe,
                          int dim, const Step& step, int first_site = 0);

}  // namespace hyperclr::model_tests
