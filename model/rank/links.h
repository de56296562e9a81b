// For each item, the others that are most often near it in a history.
#pragma once

#include <bit>

#include "model/data/moments.h"

namespace hyperclr {

struct Links {
  // A link from i to j holds the roots of six of the sums of Closeness, and a vote for j.
  enum Number { kAfter, kBefore, kJustAfter, kJustBefore, kTogether, kLately, kVote, kNumbers };
  static constexpr int kSums = kVote;

  std::vector<int64_t> offsets{0};
  std::vector<int32_t> columns;
  std::vector<uint16_t> values;  // the upper halves of floats, kNumbers to a link

  float number(int64_t link, int which) const {
    return std::bit_cast<float>(uint32_t{values[link * kNumbers + which]} << 16);
  }
};

struct LinkLimits {
  int32_t window;
  int32_t most;  // of one item
};

struct LinkWeights {
  std::vector<float> counts;  // of each item
  std::vector<float> appeals;
  // An event's newness is exp((time - now) / horizon), up to 1.
  int64_t now;
  int64_t horizon;
};

// A vote is (after + before / 2 + together / 2 + lately) / √count_i × appeal_j.
Links build_links(const Histories& events, const Protocol& protocol, const LinkWeights& weights,
                  LinkLimits limits, int threads);

}  // namespace hyperclr
