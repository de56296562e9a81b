// Collects events in the order of the files, and turns them into a Log.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "model/data/log/id_table.h"
#include "model/data/log/log.h"

namespace hyperclr {

class Events {
 public:
  // Returns the user's number. Throws BadRow for an id that is empty, too long or unprintable.
  int32_t add(std::string_view user, std::string_view item);

  // The times of the events just added. They come a file at a time, since only a whole column
  // tells how its values are to be read.
  void add_times(std::vector<int64_t> times);

  size_t size() const { return items_.size(); }
  size_t times() const { return times_.size(); }

  // Groups the events by user and sorts them by time. Tied events keep their order.
  Log into_log() &&;

 private:
  IdTable user_ids_;
  IdTable item_ids_;
  std::vector<int32_t> users_;
  std::vector<int32_t> items_;
  std::vector<int64_t> times_;
};

}  // namespace hyperclr
