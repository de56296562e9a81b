// Histories are cut into windows, and whole windows are packed into batches.
#pragma once

#include "kernels/batch/batch.h"
#include "model/data/split.h"

namespace hyperclr {

// Every event that has a later target is an input exactly once. A history is cut from its newest
// end. `gaps` are those of target_gaps().
std::vector<Window> training_windows(const Histories& histories, int32_t max_len,
                                     std::span<const int32_t> gaps = {});

// The newest `max_len` inputs of each query, which has at least one.
std::vector<Window> query_windows(const Histories& histories, std::span<const Query> queries,
                                  int32_t max_len);

// Each window's place follows from `draws` and the window alone, not from the order before.
// A user's windows lie within 1 / `parts` of the pass, taken as a ring.
void shuffle(std::vector<Window>& windows, Random draws, int32_t parts = 1);

// Those that have a target past each user's oldest `learned` events.
std::vector<Window> with_new_targets(std::vector<Window> windows, std::span<const int32_t> gaps,
                                     std::span<const int32_t> learned);

int64_t count_tokens(std::span<const Window> windows);

struct BatchLimits {
  int32_t tokens;
  int32_t windows;
};

// The host's form of a Plan.
struct Packed {
  std::vector<int64_t> tokens_before{0};
  std::vector<int32_t> batches;

  int32_t batch_count() const { return static_cast<int32_t>(batches.size() - 1); }
};

// Keeps the windows' order, and starts a new batch wherever a limit would be passed. The last
// two batches are then evened out.
Packed pack(std::span<const Window> windows, BatchLimits limits);

}  // namespace hyperclr
