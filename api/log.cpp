// Making a frame, and reading a log.
#include <fmt/core.h>

#include "api/options.h"
#include "include/hyperclr/errors.h"
#include "model/base/stop.h"
#include "model/base/text.h"
#include "model/data/read/time_column.h"

namespace hyperclr {

Frame frame_of(std::vector<Frame::Column> columns) {
  const auto size_of = [](Frame::Values values) { return std::visit(std::ranges::size, values); };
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

Sequences read_sequences(const LogSource& log, const LogOptions& options, const Monitor& monitor) {
  const StopScope stoppable(monitor.should_stop);
  Log read = read_log(log, over_remembered(options), monitor.note);
  Histories& histories = read.histories;
  return {std::move(read.user_ids),   std::move(read.item_ids),   std::move(histories.offsets),
          std::move(histories.items), std::move(histories.times), id_types_of(read.reading)};
}

int64_t microseconds_of(std::string_view time) { return parse_time(time); }

}  // namespace hyperclr
