// A column of times. The first line is a date order, and each other line a time.
#include <optional>
#include <vector>

#include "model/data/read/event_collector.h"
#include "model/data/read/time_column.h"
#include "tests/fuzz/target.h"

namespace hyperclr::fuzz {
namespace {

void check_alone(std::string_view text, DateOrder order) {
  const bool looks_right = looks_like_time(text);
  require(!looks_right || has_digit(text), "a time has a digit", text);
  if (const auto time = parse_time_of_day(text)) {
    require(std::abs(*time) < 40 * 3600 * kSecond, "a time of day lies near its day", text);
  }
  int64_t time = 0;
  if (!accepted([&] { time = parse_time(text, order); })) return;
  const std::string printed = format_time(time);
  int64_t again = 0;
  require(accepted([&] { again = parse_time(printed); }) && again == time,
          "a printed time reads back", printed);
}

}  // namespace

void try_input(std::string_view input) {
  const auto named = date_order_names().find(std::string(take_until(input, "\n")));
  const DateOrder order = named == date_order_names().end() ? DateOrder::automatic : named->second;
  const Origin origin{"times"};
  BadRows bad_rows(origin, /*skip=*/true);
  TimeColumn column(origin, order, DateOrder::automatic);
  std::vector<std::string_view> added;
  TimeColumn::Result result;
  const bool whole = accepted([&] {
    while (!input.empty()) {
      const std::string_view text = take_until(input, "\n");
      check_alone(text, order);
      try {
        column.add(text, std::ssize(added) + 1);
        added.push_back(text);
      } catch (const BadRow& fault) {
        check_message(fault.what());
      }
    }
    result = std::move(column).finish(bad_rows, check_message);
  });
  if (!whole) return;

  require(result.times.size() == added.size(), "each value has a time");
  for (size_t row = 0; row < added.size(); ++row) {
    // Eight digits are a date alone, but a count among other counts.
    const auto written = parse_date_time(trimmed(added[row]));
    if (result.times[row] == kNoTime || !written || written->date.evident) continue;
    int64_t alone = 0;
    if (!accepted([&] { alone = parse_time(added[row], result.order); })) continue;
    require(alone == result.times[row], "a date means the same in a column as alone", added[row]);
  }
}

}  // namespace hyperclr::fuzz
