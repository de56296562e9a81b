// Users' events by id: those of a log, and any that are added to them.
#pragma once

#include <unordered_map>

#include "model/data/log.h"
#include "model/data/read/id_table.h"

namespace hyperclr {

// Each of `more` takes its place by time, after any event of the same time. Those whose times are
// unknown count as the newest.
void merge_by_time(Events& history, const Events& more);

// Any number of threads may read it at once, while none adds.
class HistoryStore {
 public:
  // The log must outlive the store, and its users keep their numbers.
  explicit HistoryStore(const Log& log) : logged_(log.histories), users_(log.user_ids) {}

  // The user's number, or kAbsent.
  int32_t find(std::string_view user) const { return users_.find(user); }
  // Oldest first.
  Events events_of(int32_t user) const;
  // The user may be new. The events have the log's columns.
  void add(std::string_view user, const Events& events);

 private:
  const Histories& logged_;
  IdTable users_;
  std::unordered_map<int32_t, Events> added_;
};

}  // namespace hyperclr
