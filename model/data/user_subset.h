// On a large log, only some users are scored.
#pragma once

#include "model/data/split.h"

namespace hyperclr {

struct UserSubset {
  std::vector<Query> targets;  // in their order
  int64_t users = 0;
  int64_t of_users = 0;  // who have a target

  int64_t moments_each = 0;  // the most that a user keeps, if any has lost some

  bool is_whole() const { return users == of_users && moments_each == 0; }
};

// In both of these, the targets of one user stand together.

int64_t count_users(std::span<const Query> targets);

// The `most` users whose ids hash lowest. So every model and seed meets the same users, and a
// smaller subset is part of a larger one. If they have over `most_moments` in all, those with the
// most keep only a random few, and at least one. That biases no score in which users weigh the
// same.
UserSubset subset_of_users(const Log& log, std::span<const Query> targets, int32_t most,
                           int32_t most_moments = INT32_MAX);

// "a seeded sample of 100000 of the 2000000 users"
std::string describe(const UserSubset& subset);

}  // namespace hyperclr
