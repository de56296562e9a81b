// Which events of a log train a model, and which score it. docs/evaluation.md has the rules.
#pragma once

#include <functional>
#include <optional>

#include "model/data/moments.h"

namespace hyperclr {

// The events of a user that come before `end`, a place in the log, and the target to predict.
struct Query {
  int32_t user = 0;
  int64_t end = 0;
  bool cold = false;        // the target's item was unknown at training time, so it is a miss
  int32_t known_as = user;  // the user's number in the log of the model's run, or kAbsent
  int32_t ahead = 0;        // of the target within its moment, which starts at `end`

  int64_t target() const { return end + ahead; }
};

// The targets of one moment, which are ranked in one list. A user's stand together, in order.
using Case = std::span<const Query>;
std::vector<Case> cases_of(std::span<const Query> targets);

// The values of these two are stored in run folders.
enum class SplitKind : int8_t { last, time, given };
// An `input` event is only ever read as history.
enum class Role : int8_t { training, valid, test, input };

// A time split validates from the first and tests from the second. They are the same for a night
// whose events have only one time, and its users then take turns.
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
  Protocol protocol;
};

struct Split {
  Histories training;  // has every user of the log, some perhaps with no event
  // In the whole log.
  std::vector<Query> valid;
  std::vector<Query> test;
  SplitRecord record;
};

// Adds a user's targets among the events for which `may_be_target` holds. The first step has none,
// and an item is a target once in a step.
void add_targets(const Histories& log, int32_t user, const Protocol& protocol,
                 const std::function<bool(int64_t event)>& may_be_target,
                 std::vector<Query>& targets);

Split make_split(const Histories& log, SplitRecord record);

// How many test events lie in their user's first step, which nothing precedes.
int64_t first_test_events(const Histories& log, const SplitRecord& record);

// Whether the split stands for one point in time, at which the items of later events were not yet
// known.
bool is_chronological(const Histories& log, const SplitRecord& record);

// Whether the split is chronological and by moments. A model then gives its newest events passes of
// their own.
inline bool follows_time(const Histories& log, const SplitRecord& record) {
  return record.protocol.by_moments && is_chronological(log, record);
}

// Whether a model learns the validation events before it is tested, as it would have in service.
inline bool catches_up(const Histories& log, const SplitRecord& record) {
  return follows_time(log, record) &&
         (!record.cutoffs || record.cutoffs->valid != record.cutoffs->test);
}

// For each user, how many of their oldest events an earlier run saw. Empty if there is none.
using SeenCounts = std::span<const int32_t>;

// Holds out the last two steps with a target of each user who has an earlier step too, unless they
// were seen. If all histories are too short for that, it holds out the last step of some users.
Split split_last(const Histories& log, SeenCounts seen = {}, const Protocol& protocol = {});

// "last", "time" or "given".
const char* name_of(SplitKind kind);

// The bytes of a safetensors file, and back.
std::string encode_split(const SplitRecord& record);
SplitRecord decode_split(std::string_view bytes);

// Whether the query's target is also one of its inputs.
bool is_repeat(const Histories& log, Query query);

}  // namespace hyperclr
