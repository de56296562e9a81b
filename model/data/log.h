// An interaction log in memory.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "model/data/read/options.h"

namespace hyperclr {

// Every user's events, oldest first, end to end.
struct Histories {
  std::vector<int64_t> offsets{0};  // user u owns events offsets[u] .. offsets[u + 1] - 1
  std::vector<int32_t> items;
  std::vector<int64_t> times;  // microseconds since 1970; empty if the log has none

  int32_t users() const { return static_cast<int32_t>(offsets.size() - 1); }
  std::span<const int32_t> of(int32_t user) const {
    return {items.data() + offsets[user], items.data() + offsets[user + 1]};
  }
};

struct Log {
  std::vector<std::string> user_ids;  // in order of first appearance
  std::vector<std::string> item_ids;  // in order of a seeded hash, which says nothing of the log
  Histories histories;
  bool ties_shuffled = false;
  bool whole_histories = false;  // each is one row's list and target, so user ids may repeat
  ReadOptions reading;           // reads the same files again, or later ones alike
};

}  // namespace hyperclr
