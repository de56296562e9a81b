// The spellings of a date and a time of day. Times are in microseconds.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "model/data/read/options.h"

namespace hyperclr {

constexpr int64_t kSecond = 1'000'000;

// A set of date orders, a bit for each.
using DateOrders = uint8_t;

constexpr DateOrders only(DateOrder order) { return 1 << static_cast<int>(order); }

// A date as it is written, which may leave open which number is the day.
struct WrittenDate {
  std::array<uint16_t, 3> numbers{};
  DateOrders orders = 0;  // those in which the numbers make a date
  bool evident = false;   // by a month's name or a leading full year: the numbers are year first

  // Midnight, UTC. The order must be one of `orders`.
  int64_t start(DateOrder order) const;
};

struct WrittenTime {
  WrittenDate date;
  int64_t since_midnight = 0;  // less the zone's offset, so it may reach into another day
};

// 2024-03-12, 20240312, 12/03/2024, 3.12.24, 12-Mar-24 or "Tuesday, March 12th, 2024", then
// perhaps a time of day.
std::optional<WrittenTime> parse_date_time(std::string_view text);

// The date YYYYMMDD, which has no order if there is no such day.
WrittenDate date_of_digits(int number);

// "2024-03-12 15:50:00", in UTC, with a fraction of a second if there is one.
std::string format_time(int64_t time);

// 15:50, "3:50:07 PM" or 15:50:07.25+01:00, as time since midnight, UTC.
std::optional<int64_t> parse_time_of_day(std::string_view text);

}  // namespace hyperclr
