// Reads one file's times. What a single value leaves open, the whole column decides.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "model/data/log/dates.h"
#include "model/data/log/read.h"
#include "model/data/log/text_file.h"

namespace hyperclr {

// Whether the text is a date, or a number that as an epoch time falls in 1990 to 2049.
bool looks_like_time(std::string_view text);

class TimeColumn {
 public:
  TimeColumn(const TextFile& file, DateOrder order);

  // Throws BadRow if the text is no time, or contradicts the earlier ones.
  void add(std::string_view text, int64_t line);

  // Microseconds since 1970, one for each value added.
  std::vector<int64_t> finish(const Note& note) &&;

 private:
  // The first value of some kind, to show in a message.
  struct Example {
    int64_t line = 0;
    std::string text;

    explicit operator bool() const { return line != 0; }
    void keep_first(std::string_view value, int64_t at);
  };

  // A date that waits for the column's order. Its entry in times_ holds the time of day so far.
  struct OpenDate {
    uint32_t index;
    WrittenDate date;
  };

  void add_number(int64_t whole, int64_t millionths, std::string_view text, int64_t line);
  void add_date(const WrittenTime& time, std::string_view text, int64_t line);
  void close_dates();
  void reread_as_dates();

  const TextFile& file_;
  std::vector<int64_t> times_;

  std::string_view unit_;
  Example number_;
  Example small_number_;    // too small for an epoch time
  size_t day_numbers_ = 0;  // numbers that are valid as YYYYMMDD
  Example not_a_day_;       // one that is not

  DateOrders orders_;  // those that fit every date so far
  Example date_;
  Example narrowing_;  // the last date to rule an order out
  Example ambiguous_;
  std::vector<OpenDate> open_dates_;
};

}  // namespace hyperclr
