// date::parse tries one pattern at a time through a stream, which is too slow for millions of
// rows. So the text is split here, and the library does the calendar.
#include "model/data/read/dates.h"

#include <date/date.h>
#include <fmt/compile.h>

#include <algorithm>
#include <span>

#include "model/base/text.h"

namespace hyperclr {
namespace {

constexpr int64_t kMinute = 60 * kSecond;
constexpr int64_t kHour = 60 * kMinute;

constexpr std::string_view kMonths[] = {"january",   "february", "march",    "april",
                                        "may",       "june",     "july",     "august",
                                        "september", "october",  "november", "december"};
constexpr std::string_view kWeekdays[] = {"monday", "tuesday",  "wednesday", "thursday",
                                          "friday", "saturday", "sunday"};

bool begins(std::string_view lower_case, std::string_view start) {
  return std::ranges::equal(lower_case.substr(0, start.size()), start, {}, {}, to_lower);
}

// Takes pieces from the front of a text. A piece that is not there takes nothing.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  bool done() const { return rest_.empty(); }

  bool take(std::string_view lower_case) {
    const std::string_view front = rest_.substr(0, lower_case.size());
    if (!std::ranges::equal(lower_case, front, {}, {}, to_lower)) return false;
    rest_.remove_prefix(lower_case.size());
    return true;
  }

  void skip(std::string_view characters) {
    while (!done() && std::ranges::count(characters, rest_.front()) > 0) rest_.remove_prefix(1);
  }

  // Go, Java and JavaScript add the zone's name to its offset: CET, [Europe/Paris] or (Central...).
  void skip_zone_name() {
    skip(" ");
    const bool bracketed = rest_.size() > 2 && (rest_.front() == '[' || rest_.front() == '(');
    const bool named = rest_.size() > 2 && std::ranges::all_of(rest_.substr(0, 3), is_letter);
    if (bracketed || named || rest_.starts_with('+') || rest_.starts_with('-')) rest_ = {};
  }

  std::string_view digits(size_t at_most) {
    size_t size = 0;
    while (size < std::min(at_most, rest_.size()) && is_digit(rest_[size])) ++size;
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  // One of the names, or three or more of its first letters. Returns its place from 1, or 0.
  int name(std::span<const std::string_view> names) {
    const size_t size = std::ranges::find_if_not(rest_, is_letter) - rest_.begin();
    for (size_t i = 0; size >= 3 && i < names.size(); ++i) {
      if (!begins(names[i], rest_.substr(0, size))) continue;
      rest_.remove_prefix(size);
      return static_cast<int>(i + 1);
    }
    return 0;
  }

 private:
  std::string_view rest_;
};

int value_of(std::string_view digits) {
  int value = 0;
  for (const char digit : digits) value = 10 * value + (digit - '0');
  return value;
}

date::year_month_day calendar_date(std::array<uint16_t, 3> numbers, DateOrder order) {
  auto [year, month, day] = numbers;
  if (order != DateOrder::year_first) std::swap(year, day);
  if (order == DateOrder::month_first) std::swap(month, day);
  const int century = year >= 100 ? 0 : year >= 69 ? 1900 : 2000;  // as POSIX reads two digits
  return {date::year(century + year), date::month(month), date::day(day)};
}

// A number, or a month's name.
struct DatePart {
  int value = 0;
  size_t digits = 0;

  bool is_name() const { return digits == 0 && value > 0; }
  bool is_short() const { return digits == 1 || digits == 2; }
  bool is_full_year() const { return digits == 4 && value >= 1000; }
  bool is_year() const { return digits == 2 || is_full_year(); }
};

DatePart scan_part(Scanner& text) {
  const std::string_view digits = text.digits(8);
  return {digits.empty() ? text.name(kMonths) : value_of(digits), digits.size()};
}

WrittenDate written(int first, int second, int third, DateOrders candidates) {
  WrittenDate result{.numbers = {static_cast<uint16_t>(first), static_cast<uint16_t>(second),
                                 static_cast<uint16_t>(third)}};
  for (const auto order : {DateOrder::day_first, DateOrder::month_first, DateOrder::year_first}) {
    if ((candidates & only(order)) != 0 && calendar_date(result.numbers, order).ok()) {
      result.orders |= only(order);
    }
  }
  return result;
}

WrittenDate evident(int year, int month, int day) {
  WrittenDate result = written(year, month, day, only(DateOrder::year_first));
  result.evident = true;
  return result;
}

// A text that is no date has no order.
WrittenDate scan_date(Scanner& text) {
  if (text.name(kWeekdays) != 0) text.skip("., ");
  const DatePart a = scan_part(text);
  if (a.digits == 8 && a.value >= 1000'00'00) return date_of_digits(a.value);
  const auto next_part = [&] {
    for (const std::string_view ordinal : {"st", "nd", "rd", "th"}) text.take(ordinal);
    text.skip("-/., ");
    return scan_part(text);
  };
  const DatePart b = next_part();
  const DatePart c = next_part();

  if (a.is_full_year() && (b.is_short() || b.is_name()) && c.is_short()) {
    return evident(a.value, b.value, c.value);
  }
  if (!c.is_year()) return {};
  if (a.is_name() && b.is_short()) return evident(c.value, a.value, b.value);
  if (a.is_short() && b.is_name()) return evident(c.value, b.value, a.value);
  if (!a.is_short() || !b.is_short()) return {};
  const bool year_may_lead = a.digits == 2 && b.digits == 2 && c.digits == 2;
  return written(a.value, b.value, c.value,
                 only(DateOrder::day_first) | only(DateOrder::month_first) |
                     (year_may_lead ? only(DateOrder::year_first) : 0));
}

// The offset from UTC. A name such as CST is refused alone, since it stands for several zones.
std::optional<int64_t> scan_zone(Scanner& text) {
  text.skip(" ");
  if (text.done()) return 0;
  if (text.take("z")) {
    text.take("[utc]");
    return 0;
  }
  if (!text.take("utc")) text.take("gmt");
  const int sign = text.take("+") ? 1 : text.take("-") ? -1 : 0;
  if (sign == 0) return 0;
  const std::string_view hours = text.digits(2);
  text.take(":");
  const int minutes = value_of(text.digits(2));
  if (hours.empty() || value_of(hours) > 14 || minutes > 59) return std::nullopt;
  text.skip_zone_name();
  return sign * (value_of(hours) * kHour + minutes * kMinute);
}

std::optional<int64_t> scan_time_of_day(Scanner& text) {
  const std::string_view hour_digits = text.digits(2);
  text.take(":");
  const std::string_view minutes = text.digits(2);
  text.take(":");
  const std::string_view seconds = text.digits(2);
  if (hour_digits.empty() || minutes.size() != 2 || seconds.size() == 1) return std::nullopt;

  int64_t time = value_of(minutes) * kMinute + value_of(seconds) * kSecond;
  if (!seconds.empty() && (text.take(".") || text.take(","))) {
    int64_t unit = kSecond;
    for (const char digit : text.digits(9)) time += (unit /= 10) * (digit - '0');
  }

  int hour = value_of(hour_digits);
  text.skip(" ");
  if (const bool afternoon = text.take("pm"); afternoon || text.take("am")) {
    if (hour > 12) return std::nullopt;
    hour = hour % 12 + (afternoon ? 12 : 0);
  }
  time += hour * kHour;
  // ISO 8601 allows 24:00 and a leap second.
  if (value_of(minutes) > 59 || value_of(seconds) > 60 || time > 24 * kHour) return std::nullopt;

  const auto offset = scan_zone(text);
  if (!offset || !text.done()) return std::nullopt;
  return time - *offset;
}

// A zone or 24:00 can lead into a year that has not four digits, and so could not be read again.
bool leaves_calendar(const WrittenDate& day, int64_t time) {
  if (time >= 0 && time < 24 * kHour) return false;
  using Numbers = std::array<uint16_t, 3>;
  Numbers sorted = day.numbers;
  std::ranges::sort(sorted);
  return sorted == (time < 0 ? Numbers{1, 1, 1000} : Numbers{12, 31, 9999});
}

}  // namespace

int64_t WrittenDate::start(DateOrder order) const {
  return date::sys_days(calendar_date(numbers, order)).time_since_epoch().count() * (24 * kHour);
}

WrittenDate date_of_digits(int number) {
  return evident(number / 10000, number / 100 % 100, number % 100);
}

std::string format_time(int64_t time) {
  const date::sys_time<std::chrono::microseconds> moment{std::chrono::microseconds(time)};
  const auto midnight = date::floor<date::days>(moment);
  const date::year_month_day day(midnight);
  const int64_t rest = (moment - midnight).count();
  std::string text =
      fmt::format(FMT_COMPILE("{:04}-{:02}-{:02} {:02}:{:02}:{:02}"), static_cast<int>(day.year()),
                  static_cast<unsigned>(day.month()), static_cast<unsigned>(day.day()),
                  rest / kHour, rest / kMinute % 60, rest / kSecond % 60);
  if (rest % kSecond != 0) text += fmt::format(FMT_COMPILE(".{:06}"), rest % kSecond);
  return text;
}

std::optional<WrittenTime> parse_date_time(std::string_view text) {
  Scanner scanner(text);
  const WrittenDate day = scan_date(scanner);
  if (day.orders == 0) return std::nullopt;
  if (scanner.done()) return WrittenTime{day};
  // Web servers put a colon after the year. After two digits, it shows that they were the hour.
  if (std::ranges::max(day.numbers) >= 1000) scanner.take(":");
  scanner.skip("Tt_, ");
  const auto time = scan_time_of_day(scanner);
  if (!time || leaves_calendar(day, *time)) return std::nullopt;
  return WrittenTime{day, *time};
}

std::optional<int64_t> parse_time_of_day(std::string_view text) {
  if (text.find(':') == std::string_view::npos) return std::nullopt;
  Scanner scanner(text);
  return scan_time_of_day(scanner);
}

}  // namespace hyperclr
