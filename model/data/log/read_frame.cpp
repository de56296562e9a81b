#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <numeric>
#include <utility>

#include "model/data/log/formats.h"
#include "model/data/log/limits.h"
#include "model/data/log/table_reader.h"
#include "model/errors.h"
#include "model/io/stop.h"
#include "model/io/text.h"

namespace hyperclr {
namespace {

// Spells one column's values as a CSV export would.
class Speller {
 public:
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

size_t size_of(const Frame::Values& values) {
  return std::visit([](auto span) { return span.size(); }, values);
}

// Visits the first `rows` rows, but for blank ones. Only these columns' cells are set.
template <class Visit>
void for_each_row(const Frame& frame, const std::vector<size_t>& columns, size_t rows,
                  Visit visit) {
  constexpr size_t kRowsAtOnce = 1 << 16;
  std::vector<Frame::Values> values(columns.size());
  std::vector<Speller> spellers(columns.size());
  Cells cells(frame.headings.size());
  for (size_t first = 0; first < rows; first += kRowsAtOnce) {
    stop_if_asked();
    const size_t count = std::min(kRowsAtOnce, rows - first);
    for (size_t c = 0; c < columns.size(); ++c) {
      values[c] = frame.fetch(columns[c], first, count);
      if (size_of(values[c]) == count) continue;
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
  if (frame.headings.size() > kMaxColumns) {
    origin.fail(fmt::format("it has more than the limit of {} columns; select fewer", kMaxColumns));
  }
  LogTable table{.separator = ","};
  for (const auto& heading : frame.headings) table.header.emplace_back(trimmed(heading.name));
  std::vector<size_t> all(table.width());
  std::iota(all.begin(), all.end(), 0);
  for_each_row(frame, all, std::min(frame.rows, kOpeningLines - 1), [&](const Cells& row, int64_t) {
    table.sample.emplace_back(row.begin(), row.end());
  });
  return table;
}

}  // namespace

Frame frame_of(std::vector<Frame::Column> columns) {
  Frame frame{.rows = columns.empty() ? 0 : size_of(columns.front().values)};
  for (const auto& [name, values] : columns) {
    if (size_of(values) != frame.rows) {
      throw UsageError(
          fmt::format("the column {} has {} values and the first has {}; make them equal",
                      excerpt(name), size_of(values), frame.rows));
    }
    frame.headings.push_back({.name = name});
  }
  frame.fetch = [columns = std::move(columns)](size_t column, size_t first, size_t count) {
    const auto part = [&](auto span) { return Frame::Values(span.subspan(first, count)); };
    return std::visit(part, columns[column].values);
  };
  return frame;
}

void read_frame(const Frame& frame, Reading& reading) {
  const Origin origin{std::string(kFrameName), "row"};
  const LogTable table = find_table(frame, origin);
  TableReader reader(origin, table, reading);
  for_each_row(frame, reader.used_columns(), frame.rows, [&](const Cells& cells, int64_t row) {
    try {
      reader.add(cells, row);
    } catch (const BadRow& fault) {
      reader.bad_rows().add(row, fault.what());
    }
  });
  std::move(reader).finish();
  reading.events.end_file(origin);

  Layout& layout = reading.layouts.back();
  layout.user_type = frame.headings[table.find(layout.columns.user).front()].type;
  layout.item_type = frame.headings[table.find(layout.columns.item).front()].type;
}

}  // namespace hyperclr
