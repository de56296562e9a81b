#include "model/data/read/time_column.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <optional>

#include "include/hyperclr/errors.h"
#include "model/base/phrase.h"
#include "model/base/text.h"
#include "model/data/read/event_collector.h"
#include "model/data/read/numbers.h"

namespace hyperclr {
namespace {

constexpr DateOrders kAnyOrder =
    only(DateOrder::day_first) | only(DateOrder::month_first) | only(DateOrder::year_first);

// Each unit takes over at 1e11 of the one before: the year 5138 there, and 1973 here.
constexpr int64_t kSmallestEpoch = kEarliestEpoch / kSecond;

constexpr std::string_view kKindNames[] = {"a date",        "a date, YYYYMMDD", "a small number",
                                           "in seconds",    "in milliseconds",  "in microseconds",
                                           "in nanoseconds"};

struct Number {
  int64_t whole = 0;
  int64_t millionths = 0;
};

// Digits, perhaps with a fraction. Never through a double, which would round microseconds.
std::optional<Number> parse_digits(std::string_view text) {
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

std::optional<Number> parse_number(std::string_view text) {
  if (const auto number = parse_digits(text)) return number;
  return parse_digits(plain_number(text));
}

// The start of the day YYYYMMDD.
std::optional<int64_t> as_day(int64_t number) {
  if (number < 1900'01'01 || number > 2099'12'31) return std::nullopt;
  const WrittenDate date = date_of_digits(static_cast<int>(number));
  if (date.orders == 0) return std::nullopt;
  return date.start(DateOrder::year_first);
}

// A day counts as seconds here, until the column shows that it is one.
std::pair<int64_t, TimeColumn::Kind> as_time(Number number) {
  const auto [whole, millionths] = number;
  if (whole < kSmallestEpoch * 1000) {
    const auto kind = whole >= kSmallestEpoch            ? TimeColumn::seconds
                      : millionths == 0 && as_day(whole) ? TimeColumn::day
                                                         : TimeColumn::counter;
    return {whole * kSecond + millionths, kind};
  }
  if (whole < kSmallestEpoch * 1'000'000) {
    return {whole * 1000 + millionths / 1000, TimeColumn::milliseconds};
  }
  if (whole < kSmallestEpoch * 1'000'000'000) return {whole, TimeColumn::microseconds};
  return {whole / 1000, TimeColumn::nanoseconds};
}

// YYYYMMDDhhmmss. As milliseconds, these would lie centuries ahead.
bool is_packed_date_time(int64_t number) { return as_day(number / 1'000'000).has_value(); }

std::optional<Number> parse_plain_number(std::string_view text) {
  const auto number = parse_number(text);
  return number && is_packed_date_time(number->whole) ? std::nullopt : number;
}

std::string unreadable(std::string_view text) {
  if (is_rounded(text)) {
    return fmt::format(
        "cannot read the time {}, which may have been rounded; export it with all its digits",
        excerpt(text));
  }
  return fmt::format(
      "cannot read the time {}; write it like 2024-03-12 15:50:00+01:00 or 1710255000, within the "
      "limit of the years 1000 to 9999",
      excerpt(text));
}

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
  const int64_t time = as_time(*number).first;
  return (time >= k1990 && time < k2050) || as_day(number->whole) ||
         is_packed_date_time(number->whole);
}

int64_t parse_time(std::string_view text, DateOrder order) {
  text = trimmed(text);
  if (const auto number = parse_plain_number(text)) {
    const auto [time, kind] = as_time(*number);
    return kind == TimeColumn::day ? as_day(number->whole).value_or(time) : time;
  }
  const auto time = parse_date_time(text);
  if (!time) throw UsageError(unreadable(text));
  DateOrders orders = time->date.orders;
  if (order != DateOrder::automatic && (orders & only(order)) != 0) orders = only(order);
  if (!readings_agree(time->date, orders)) {
    throw UsageError(
        fmt::format("the date {} does not show which part is the day; write it like 2024-03-12",
                    excerpt(text)));
  }
  return time->date.start(first_of(orders)) + time->since_midnight;
}

bool reads_back_as_seconds(int64_t time) {
  if (time < 0) return false;
  const auto [read, kind] = as_time({time / kSecond, time % kSecond});
  return read == time && kind != TimeColumn::day;
}

void TimeColumn::Example::keep_first(std::string_view value, int64_t at) {
  if (line == 0) *this = {at, excerpt(value)};
}

TimeColumn::TimeColumn(const Origin& origin, DateOrder order, DateOrder fallback)
    : origin_(origin),
      orders_(order == DateOrder::automatic ? kAnyOrder : only(order)),
      fallback_(fallback) {}

void TimeColumn::add(std::string_view text, int64_t line) {
  text = trimmed(text);
  if (const auto number = parse_plain_number(text)) {
    const auto [time, kind] = as_time(*number);
    return add(kind, time, text, line);
  }
  if (text.empty()) throw BadRow("the time is empty; fill or remove the row");
  const auto time = parse_date_time(text);
  if (!time)
    throw BadRow(unreadable(text) + phrase(", or choose another column with `columns` time=NAME"));
  if (!time->date.evident) return add_open_date(*time, text, line);
  add(date, time->date.start(DateOrder::year_first) + time->since_midnight, text, line);
}

void TimeColumn::add(Kind kind, int64_t time, std::string_view text, int64_t line) {
  if (counts_[kind]++ == 0) examples_[kind].keep_first(text, line);
  kinds_.push_back(kind);
  times_.push_back(time);
}

void TimeColumn::add_open_date(const WrittenTime& time, std::string_view text, int64_t line) {
  const DateOrders fitting = orders_ & time.date.orders;
  if (fitting == 0 && !narrowing_) {
    throw BadRow(
        phrase("the date {} does not fit `date_order`; correct one or the other", excerpt(text)));
  }
  // Either date may be the wrong one, so neither can be skipped.
  if (fitting == 0) {
    origin_.fail(line, phrase("the date {} has its day and month in another order than {} on "
                              "{}; write all dates one way, or give `date_order`",
                              excerpt(text), narrowing_.text, origin_.place(narrowing_.line)));
  }
  if (fitting != orders_) narrowing_ = {line, excerpt(text)};
  orders_ = fitting;
  needs_order_ = true;
  open_dates_.push_back({times_.size(), time.date});
  add(date, time.since_midnight, text, line);
  if (std::has_single_bit(orders_)) {
    close_dates();
  } else if (!ambiguous_ && !readings_agree(time.date, orders_)) {
    ambiguous_.keep_first(text, line);
  }
}

void TimeColumn::close_dates() {
  for (const auto& [index, written] : open_dates_)
    times_[index] += written.start(first_of(orders_));
  open_dates_.clear();
}

DateOrder TimeColumn::settle_order() {
  if ((orders_ & only(fallback_)) != 0) orders_ = only(fallback_);
  const bool settled = std::has_single_bit(orders_);
  if (ambiguous_ && !settled) {
    origin_.fail(ambiguous_.line,
                 phrase("no date in the file shows which part of {} is the day; give "
                        "`date_order` dmy, mdy or ymd",
                        ambiguous_.text));
  }
  close_dates();
  return needs_order_ && settled ? first_of(orders_) : DateOrder::automatic;
}

// The commonest way to write a time is the right one, wherever the first mistake stands.
std::array<bool, TimeColumn::kKinds> TimeColumn::fitting_kinds() const {
  std::array<bool, kKinds> fits{};
  // Few counters stay within the valid days, so among mostly days other numbers are mistakes.
  if (2 * counts_[day] > std::ssize(times_) - counts_[date]) {
    fits[date] = fits[day] = true;
    return fits;
  }
  const auto weight = [&](Kind kind) { return std::pair(counts_[kind], -examples_[kind].line); };
  const Kind unit =
      std::ranges::max({seconds, milliseconds, microseconds, nanoseconds}, {}, weight);
  if (counts_[counter] + counts_[day] > counts_[date] + counts_[unit]) {
    fits[counter] = fits[day] = fits[seconds] = true;
  } else {
    fits[date] = fits[unit] = true;
    // Seconds have no gap between counters and dates, but a 0 beside dates is a missing one.
    fits[counter] = fits[day] = unit == seconds && counts_[date] == 0;
  }
  return fits;
}

TimeColumn::Result TimeColumn::finish(BadRows& bad_rows, const Note& note) && {
  const DateOrder order = settle_order();
  const auto fits = fitting_kinds();
  size_t usual = 0;
  for (size_t kind = 0; kind < kKinds; ++kind) {
    if (fits[kind] && (!fits[usual] || counts_[kind] > counts_[usual])) usual = kind;
  }
  for (size_t kind = 0; kind < kKinds; ++kind) {
    if (fits[kind] || counts_[kind] == 0) continue;
    bad_rows.add(examples_[kind].line,
                 fmt::format("the time {} is {}, but {} on {} is {}; use one unit and one spelling",
                             examples_[kind].text, kKindNames[kind], examples_[usual].text,
                             origin_.place(examples_[usual].line), kKindNames[usual]),
                 counts_[kind]);
  }

  const bool counts = fits[counter];  // then a day is just another number
  for (size_t i = 0; i < times_.size(); ++i) {
    if (!fits[kinds_[i]]) {
      times_[i] = kNoTime;
    } else if (kinds_[i] == day && !counts) {
      times_[i] = as_day(times_[i] / kSecond).value_or(kNoTime);
    }
  }
  if (counts && examples_[counter]) {
    note(fmt::format("{}: times such as {} are too small to be dates, and count as seconds.",
                     origin_.name, examples_[counter].text));
  }
  return {std::move(times_), order};
}

}  // namespace hyperclr
