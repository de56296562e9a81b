// The protocol: a user's last event is the test target, and the one before it the validation
// target. A user with fewer than three events only trains.
#pragma once

#include "model/data/log/log.h"

namespace hyperclr {

// The events of a user that come before `end`, a place in the log.
struct Query {
  int32_t user;
  int32_t end;
};

struct Split {
  Histories training;
  // In the whole log. The target of each is the event at its end.
  std::vector<Query> valid;
  std::vector<Query> test;
};

Split split_last(const Histories& log);

// Whether the query's target is also one of its inputs.
bool is_repeat(const Histories& log, Query query);

}  // namespace hyperclr
