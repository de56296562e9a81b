#include "api/programs/stats_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <ostream>
#include <utility>

#include "model/base/text.h"
#include "model/data/read/dates.h"

namespace hyperclr {
namespace {

std::string share(int64_t part, int64_t whole) {
  return fmt::format("{} ({:.1f}%)", part,
                     100 * static_cast<double>(part) / static_cast<double>(whole));
}

std::string spread(std::vector<int64_t> counts, int64_t total) {
  std::ranges::sort(counts);
  const auto percentile = [&](size_t percent) {
    return counts[(counts.size() * percent + 99) / 100 - 1];
  };
  return fmt::format("min {}, median {}, mean {:.1f}, 90th percentile {}, max {}", counts.front(),
                     percentile(50),
                     static_cast<double>(total) / static_cast<double>(counts.size()),
                     percentile(90), counts.back());
}

struct Counts {
  std::vector<int64_t> of_user;
  std::vector<int64_t> of_item;
  int64_t ties = 0;     // events at the time of the user's event before
  int64_t repeats = 0;  // events with an item that the user had before
};

Counts count(const Log& log) {
  const Histories& histories = log.histories;
  Counts counts{.of_item = std::vector<int64_t>(log.item_ids.size())};
  std::vector<int32_t> last_user(log.item_ids.size(), -1);
  for (int32_t user = 0; user < log.histories.users(); ++user) {
    counts.of_user.push_back(histories.offsets[user + 1] - histories.offsets[user]);
    for (int64_t event = histories.offsets[user]; event < histories.offsets[user + 1]; ++event) {
      ++counts.of_item[histories.items[event]];
      if (std::exchange(last_user[histories.items[event]], user) == user) ++counts.repeats;
      if (!histories.times.empty() && event > histories.offsets[user] &&
          histories.times[event] == histories.times[event - 1]) {
        ++counts.ties;
      }
    }
  }
  return counts;
}

}  // namespace

void write_stats(const Log& log, std::ostream& out) {
  const auto line = [&](std::string_view name, const auto& value) {
    out << fmt::format("{:<18}{}\n", name, value);
  };
  for (const Layout& layout : log.reading.precedent.layouts) {
    const Columns& columns = layout.columns;
    line("format", name_of(layout.format));
    if (layout.width > 0) {
      std::string text = fmt::format("user={},item={},time={}", columns.user, columns.item,
                                     columns.time.empty() ? "none" : columns.time);
      for (const auto& [key, label] : {std::pair{"type", columns.type},
                                       {"basket", columns.basket},
                                       {"quantity", columns.quantity}}) {
        if (!label.empty() && label != "none") text += fmt::format(",{}={}", key, label);
      }
      line("columns", escaped(text));
    }
    if (layout.date_order != DateOrder::automatic) line("date order", name_of(layout.date_order));
  }

  const auto& times = log.histories.times;
  const int64_t events = std::ssize(log.histories.items);
  const Counts counts = count(log);
  line("users", log.user_ids.size());
  line("items", log.item_ids.size());
  line("events", events);
  if (times.empty()) {
    line("time range", log.ties_shuffled ? "none; events are shuffled, as they were sorted by id"
                                         : "none; events keep the order of the file");
  } else {
    const auto [first, last] = std::ranges::minmax(times);
    line("time range", fmt::format("{} to {} UTC", format_time(first), format_time(last)));
  }
  line("history length", spread(counts.of_user, events));
  line("events per item", spread(counts.of_item, events));
  const auto is_short = [](int64_t length) { return length < 3; };
  line("short histories",
       share(std::ranges::count_if(counts.of_user, is_short), log.histories.users()) +
           " have fewer than 3 events");
  if (!times.empty()) {
    line("ties", fmt::format("{}, {}", share(counts.ties, events),
                             log.ties_shuffled ? "shuffled" : "in the order of the file"));
  }
  line("repeats", share(counts.repeats, events));
  for (uint8_t type = 1; const std::string& name : log.type_names()) {
    const int64_t count = std::ranges::count(log.histories.types, type++);
    if (count > 0) line("type", fmt::format("{}: {}", name, share(count, events)));
  }
}

}  // namespace hyperclr
