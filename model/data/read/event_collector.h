// Collects events in the order of the files, and turns them into a Log.
#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <string_view>
#include <vector>

#include "model/data/log.h"
#include "model/data/read/id_table.h"
#include "model/data/read/origin.h"

namespace hyperclr {

// The time of an event that is to be dropped.
constexpr int64_t kNoTime = std::numeric_limits<int64_t>::min();

// Sorts the ids by their hash, and returns each one's new number.
std::vector<int32_t> sort_by_hash(std::vector<std::string>& ids);

class EventCollector {
 public:
  // The ids have passed check_id.
  void add(std::string_view user, std::string_view item);

  // Gives the event just added its value in a column that not every file need have.
  template <class T>
  void set(std::vector<T> Events::* column, T value) {
    (columns_.*column).resize(size() - 1);
    (columns_.*column).push_back(value);
  }

  // Adds a history that stays apart from any other with this user's id.
  void add_history(std::string_view user, std::span<const std::string_view> items);

  // The number of the last event's user.
  int32_t last_user();

  // The times of the events just added. They come a file at a time, since only a whole column
  // tells how its values are to be read.
  void add_times(std::vector<int64_t> times);

  // Fails if the file's events are of another kind than the earlier ones.
  void end_file(const Origin& origin);

  bool empty() const { return size() == 0; }

  // Groups the events by user and sorts them by time. Tied events keep their order. What
  // overlapping files share counts once.
  Log into_log(const Note& note) &&;

 private:
  size_t size() const { return items_.size(); }
  void check_room() const;

  IdColumn users_;
  IdColumn items_;
  Events columns_;  // all but the items
  std::vector<size_t> file_ends_;
  struct {
    size_t users = 0;
    size_t items = 0;
  } first_file_;  // its distinct ids
  size_t in_whole_histories_ = 0;
  size_t shared_ = 0;
};

}  // namespace hyperclr
