// Which events of a log train a model, and which score it. docs/evaluation.md has the rules.
#pragma once

#include <optional>

#include "model/data/log.h"

namespace hyperclr {

// The events of a user that come before `end`, a place in the log.
struct Query {
  int32_t user = 0;
  int64_t end = 0;
  bool cold = false;        // the target's item was unknown at training time, so it is a miss
  int32_t known_as = user;  // the user's number in the log of the model's run, or kAbsent
};

// The values of these two are stored in run folders.
enum class SplitKind : int8_t { last, time, given };
// An `input` event is only ever read as history.
enum class Role : int8_t { training, valid, test, input };

// A time split validates from the first and tests from the second.
struct Cutoffs {
  int64_t valid;
  int64_t test;
};

// What a run keeps of its split.
struct SplitRecord {
  SplitKind kind = SplitKind::last;
  std::optional<Cutoffs> cutoffs;
  std::vector<Role> roles;  // one for each event of the log
  // The keys of events that an earlier run in a chain of warm starts saw, and that the log lacks.
  std::vector<int64_t> absent_events;
};

struct Split {
  Histories training;  // has every user of the log, some perhaps with no event
  // In the whole log. The target of each is the event at its end.
  std::vector<Query> valid;
  std::vector<Query> test;
  SplitRecord record;
};

// Each held-out event is a target, unless it is its user's first.
Split make_split(const Histories& log, SplitRecord record);

// Whether the split stands for one moment, at which the items of later events were not yet known.
bool is_chronological(const Histories& log, const SplitRecord& record);

// For each user, how many of their oldest events an earlier run saw. Empty if there is none.
using SeenCounts = std::span<const int32_t>;

// Holds out the last two events of each user who has three or more, unless they were seen. If
// all histories are too short for that, it holds out the last event of some users.
Split split_last(const Histories& log, SeenCounts seen = {});

// "last", "time" or "given".
const char* name_of(SplitKind kind);

// The bytes of a safetensors file, and back.
std::string encode_split(const SplitRecord& record);
SplitRecord decode_split(std::string_view bytes);

// Whether the query's target is also one of its inputs.
bool is_repeat(const Histories& log, Query query);

}  // namespace hyperclr
