// Reads one file's times. What a single value leaves open, the whole column decides.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "model/data/read/bad_rows.h"
#include "model/data/read/dates.h"

namespace hyperclr {

// March 1973. A number of seconds below this is a counter, and no date.
constexpr int64_t kEarliestEpoch = 100'000'000 * kSecond;

// Whether the text is a date, or a number that as an epoch time falls in 1990 to 2049.
bool looks_like_time(std::string_view text);

// One time in any spelling that a log may use, in microseconds since 1970. Throws UsageError.
int64_t parse_time(std::string_view text, DateOrder order = DateOrder::automatic);

// Whether the time, written as seconds since 1970, would be read as just that.
bool reads_back_as_seconds(int64_t time);

class TimeColumn {
 public:
  // `fallback` is the order if the dates fit it and show no other.
  TimeColumn(const Origin& origin, DateOrder order, DateOrder fallback);

  // Throws BadRow if the text is no time, and then adds nothing.
  void add(std::string_view text, int64_t line);

  struct Result {
    std::vector<int64_t> times;  // one for each value added; kNoTime if it is unlike the others
    DateOrder order;             // `automatic` if no date needed one
  };

  Result finish(BadRows& bad_rows, const Note& note) &&;

  // How a time is written. A day is a number that is valid as YYYYMMDD.
  enum Kind : uint8_t { date, day, counter, seconds, milliseconds, microseconds, nanoseconds };

 private:
  static constexpr size_t kKinds = nanoseconds + 1;

  // The first value of some kind, to show in a message.
  struct Example {
    int64_t line = 0;
    std::string text;

    explicit operator bool() const { return line != 0; }
    void keep_first(std::string_view value, int64_t at);
  };

  // A date that waits for the column's order. Its entry in times_ holds the time of day so far.
  struct OpenDate {
    size_t index;
    WrittenDate date;
  };

  void add(Kind kind, int64_t time, std::string_view text, int64_t line);
  void add_open_date(const WrittenTime& time, std::string_view text, int64_t line);
  void close_dates();
  DateOrder settle_order();
  std::array<bool, kKinds> fitting_kinds() const;

  const Origin& origin_;
  std::vector<int64_t> times_;
  std::vector<Kind> kinds_;
  std::array<int64_t, kKinds> counts_{};
  std::array<Example, kKinds> examples_;

  DateOrders orders_;  // those that fit every date so far
  DateOrder fallback_;
  bool needs_order_ = false;
  Example narrowing_;  // the last date to rule an order out
  Example ambiguous_;
  std::vector<OpenDate> open_dates_;
};

}  // namespace hyperclr
