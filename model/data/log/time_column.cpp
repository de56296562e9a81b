#include "model/data/log/time_column.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <optional>

#include "model/io/text.h"

namespace hyperclr {
namespace {

constexpr DateOrders kAnyOrder =
    only(DateOrder::day_first) | only(DateOrder::month_first) | only(DateOrder::year_first);

// Each unit takes over at 1e11 of the one before: the year 5138 there, and 1973 here.
constexpr int64_t kSmallestEpoch = 100'000'000;

struct Number {
  int64_t whole = 0;
  int64_t millionths = 0;
};

// Digits, perhaps with a fraction. Never through a double, which would round microseconds.
std::optional<Number> parse_number(std::string_view text) {
  if (text.empty() || !is_digit(text.front())) return std::nullopt;
  Number number;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), number.whole);
  if (error != std::errc()) return std::nullopt;
  text.remove_prefix(stop - text.data());
  if (text.empty()) return number;
  if (text.front() != '.' && text.front() != ',') return std::nullopt;
  int64_t unit = 1'000'000;
  for (const char digit : text.substr(1)) {
    if (!is_digit(digit)) return std::nullopt;
    number.millionths += (unit /= 10) * (digit - '0');
  }
  return number;
}

struct Epoch {
  int64_t time;
  std::string_view unit;
};

Epoch as_epoch(int64_t whole, int64_t millionths) {
  if (whole < kSmallestEpoch * 1000) return {whole * kSecond + millionths, "seconds"};
  if (whole < kSmallestEpoch * 1'000'000) return {whole * 1000 + millionths / 1000, "milliseconds"};
  if (whole < kSmallestEpoch * 1'000'000'000) return {whole, "microseconds"};
  return {whole / 1000, "nanoseconds"};
}

// The start of the day YYYYMMDD.
std::optional<int64_t> as_day(int64_t number) {
  if (number < 1900'01'01 || number > 2099'12'31) return std::nullopt;
  const auto time = parse_date_time(std::to_string(number));
  if (!time) return std::nullopt;
  return time->date.start(DateOrder::year_first);
}

// YYYYMMDDhhmmss. As milliseconds, these would lie centuries ahead.
bool is_packed_date_time(int64_t number) { return as_day(number / 1'000'000).has_value(); }

DateOrder first_of(DateOrders orders) { return static_cast<DateOrder>(std::countr_zero(orders)); }

bool readings_agree(const WrittenDate& date, DateOrders orders) {
  const int64_t start = date.start(first_of(orders));
  for (; orders != 0; orders &= orders - 1) {
    if (date.start(first_of(orders)) != start) return false;
  }
  return true;
}

}  // namespace

bool looks_like_time(std::string_view text) {
  const auto number = parse_number(text);
  if (!number) return parse_date_time(text).has_value();
  constexpr int64_t k1990 = 631'152'000 * kSecond;
  constexpr int64_t k2050 = 2'524'608'000 * kSecond;
  const int64_t time = as_epoch(number->whole, 0).time;
  return (time >= k1990 && time < k2050) || as_day(number->whole) ||
         is_packed_date_time(number->whole);
}

void TimeColumn::Example::keep_first(std::string_view value, int64_t at) {
  if (line == 0) *this = {at, excerpt(value)};
}

TimeColumn::TimeColumn(const TextFile& file, DateOrder order)
    : file_(file), orders_(order == DateOrder::automatic ? kAnyOrder : only(order)) {}

void TimeColumn::add(std::string_view text, int64_t line) {
  text = trimmed(text);
  if (const auto number = parse_number(text); number && !is_packed_date_time(number->whole)) {
    add_number(number->whole, number->millionths, text, line);
  } else if (const auto time = parse_date_time(text)) {
    add_date(*time, text, line);
  } else if (text.empty()) {
    throw BadRow("the time is empty; fill or remove the row");
  } else {
    throw BadRow(
        fmt::format("cannot read the time {}; write it like 2024-03-12 15:50:00+01:00 or "
                    "1710255000, or choose another column with --columns time=NAME",
                    excerpt(text)));
  }
}

void TimeColumn::add_number(int64_t whole, int64_t millionths, std::string_view text,
                            int64_t line) {
  const auto [time, unit] = as_epoch(whole, millionths);
  if (number_ && unit != unit_) {
    throw BadRow(
        fmt::format("by its size the time {} is in {}, but {} on line {} is in {}; use one unit",
                    excerpt(text), unit, number_.text, number_.line, unit_));
  }
  unit_ = unit;
  number_.keep_first(text, line);
  if (whole < kSmallestEpoch) small_number_.keep_first(text, line);
  if (millionths == 0 && as_day(whole)) {
    ++day_numbers_;
  } else {
    not_a_day_.keep_first(text, line);
  }
  times_.push_back(time);
}

void TimeColumn::add_date(const WrittenTime& time, std::string_view text, int64_t line) {
  date_.keep_first(text, line);
  if (time.date.evident) {
    times_.push_back(time.date.start(DateOrder::year_first) + time.since_midnight);
    return;
  }
  const DateOrders fitting = orders_ & time.date.orders;
  if (fitting == 0 && !narrowing_) {
    throw BadRow(fmt::format("the date {} does not fit --date-order; correct one or the other",
                             excerpt(text)));
  }
  if (fitting == 0) {
    throw BadRow(
        fmt::format("the date {} has its day and month in another order than {} on line {}; write "
                    "all dates one way",
                    excerpt(text), narrowing_.text, narrowing_.line));
  }
  if (fitting != orders_) narrowing_ = {line, excerpt(text)};
  orders_ = fitting;
  open_dates_.push_back({static_cast<uint32_t>(times_.size()), time.date});
  times_.push_back(time.since_midnight);
  if (std::has_single_bit(orders_)) {
    close_dates();
  } else if (!ambiguous_ && !readings_agree(time.date, orders_)) {
    ambiguous_.keep_first(text, line);
  }
}

void TimeColumn::close_dates() {
  for (const auto& [index, date] : open_dates_) times_[index] += date.start(first_of(orders_));
  open_dates_.clear();
}

// Few counters stay within the valid days, so among mostly days the rest are mistakes.
void TimeColumn::reread_as_dates() {
  if (not_a_day_) {
    file_.fail(not_a_day_.line,
               fmt::format("the time {} is not a date like the others, YYYYMMDD; correct it",
                           not_a_day_.text));
  }
  for (int64_t& time : times_) time = as_day(time / kSecond).value_or(time);
}

std::vector<int64_t> TimeColumn::finish(const Note& note) && {
  if (ambiguous_ && !std::has_single_bit(orders_)) {
    file_.fail(ambiguous_.line,
               fmt::format("no date in the file shows which part of {} is the day; give "
                           "--date-order dmy, mdy or ymd",
                           ambiguous_.text));
  }
  close_dates();

  if (small_number_ && date_) {
    file_.fail(small_number_.line,
               fmt::format("the time {} is not a date like {} on line {}; write all times one way",
                           small_number_.text, date_.text, date_.line));
  }
  if (2 * day_numbers_ > times_.size()) {
    reread_as_dates();
  } else if (small_number_) {
    note(fmt::format("{}: times such as {} are too small to be dates, and count as seconds.",
                     file_.name(), small_number_.text));
  }
  return std::move(times_);
}

}  // namespace hyperclr
