
#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <utility>

#include "include/hyperclr/errors.h"
#include "model/base/stop.h"
#include "model/base/text.h"
#include "model/data/read/formats.h"
#include "model/data/read/limits.h"
#include "model/data/read/table_reader.h"

namespace hyperclr {
namespace {

// Spells one column's values as a CSV export would.
class Speller {
 public:
  // A time that is no id and is compared with no text may take its quickest spelling.
  bool only_parsed = false;

  std::string_view operator()(std::string_view text) { return trimmed(text); }
  std::string_view operator()(std::integral auto value) { return digits(value); }

  std::string_view operator()(std::floating_point auto value) {
    return std::isnan(value) ? "" : digits(value, std::chars_format::fixed);
  }

  // Midnight is a bare date, which a column with the time of day may then complete.
  std::string_view operator()(Frame::Time time) {
    constexpr int64_t kYear10000 = 253'402'300'800 * kSecond;
    if (time == Frame::Time::min()) return "";
    const int64_t microseconds = time.time_since_epoch().count();
    if (std::abs(microseconds) >= kYear10000) return "beyond the calendar";
    if (only_parsed && microseconds >= kEarliestEpoch && microseconds < 1000 * kEarliestEpoch) {
      return digits(microseconds);
    }
    text_ = format_time(microseconds);
    if (microseconds % (86'400 * kSecond) == 0) text_.erase(text_.find(' '));
    return text_;
  }

 private:
  std::string_view digits(auto... value) {
    return {buffer_.data(), std::to_chars(buffer_.begin(), buffer_.end(), value...).ptr};
  }

  std::array<char, 400> buffer_{};  // the longest double, written out
  std::string text_;
};

// Visits the first `rows` rows, but for blank ones. Only these columns' cells are set.
template <class Visit>
void for_each_row(const Frame& frame, const std::vector<size_t>& columns,
                  std::optional<size_t> only_parsed, size_t rows, Visit visit) {
  constexpr size_t kRowsAtOnce = 1 << 16;
  std::vector<Frame::Values> values(columns.size());
  std::vector<Speller> spellers(columns.size());
  for (size_t c = 0; c < columns.size(); ++c) spellers[c].only_parsed = columns[c] == only_parsed;
  Cells cells(frame.headings.size());
  for (size_t first = 0; first < rows; first += kRowsAtOnce) {
    stop_if_asked();
    const size_t count = std::min(kRowsAtOnce, rows - first);
    for (size_t c = 0; c < columns.size(); ++c) {
      values[c] = frame.fetch(columns[c], first, count);
      if (std::visit(std::ranges::size, values[c]) == count) continue;
      throw UsageError("the frame gave too few or too many values; do not change it meanwhile");
    }
    for (size_t row = 0; row < count; ++row) {
      bool blank = true;
      for (size_t c = 0; c < columns.size(); ++c) {
        cells[columns[c]] =
            std::visit([&](auto span) { return spellers[c](span[row]); }, values[c]);
        blank = blank && cells[columns[c]].empty();
      }
      if (!blank) visit(cells, static_cast<int64_t>(first + row + 1));
    }
  }
}

LogTable find_table(const Frame& frame, const Origin& origin) {
  if (frame.rows == 0 || frame.headings.empty()) origin.fail("it is empty; give one with events");
  check_width(origin, frame.headings.size());
  LogTable table{.separator = ","};
  for (const auto& heading : frame.headings) table.header.emplace_back(trimmed(heading.name));
  for_each_row(
      frame, table.all_columns(), {}, std::min(frame.rows, kOpeningLines - 1),
      [&](const Cells& row, int64_t) { table.sample.emplace_back(row.begin(), row.end()); });
  return table;
}

}  // namespace

void read_frame(const Frame& frame, Reading& reading) {
  const Origin origin{std::string(kFrameName), "row"};
  const LogTable table = find_table(frame, origin);
  TableReader reader(origin, table, reading);
  for_each_row(frame, reader.used_columns(), reader.only_parsed_column(), frame.rows,
               [&](const Cells& cells, int64_t row) { reader.add(cells, row); });
  std::move(reader).finish();
  reading.events.end_file(origin);

  Layout& layout = reading.layouts.back();
  layout.user_type = frame.headings[table.find(layout.columns.user).front()].type;
  layout.item_type = frame.headings[table.find(layout.columns.item).front()].type;
}

}  // namespace hyperclr
