#include "model/data/moments.h"

#include <fmt/format.h>

#include <unordered_map>
#include <utility>

#include "include/hyperclr/errors.h"
#include "kernels/time/time.h"
#include "model/base/phrase.h"
#include "model/base/text.h"
#include "model/data/read/column_names.h"
#include "model/data/read/event_types.h"

namespace hyperclr {

// A moment goes on while the time stays the same, or one of its baskets has a line to come.
void Protocol::find_steps(const Events& events, int64_t first, int64_t end,
                          std::vector<int64_t>& starts) const {
  starts.clear();
  const auto ends_run = [&](int64_t event) {
    const uint32_t basket = events.basket(event);
    return by_moments && basket != 0 && (event + 1 == end || events.basket(event + 1) != basket);
  };
  std::unordered_map<uint32_t, int64_t> last_lines;
  for (int64_t event = first; event < end && !events.baskets.empty(); ++event) {
    if (ends_run(event)) last_lines[events.baskets[event]] = event;
  }
  int64_t open_until = first - 1;
  for (int64_t event = first; event < end; ++event) {
    const bool tied = by_moments && event > first && events.timed() &&
                      events.times[event] == events.times[event - 1] &&
                      events.times[event] != kUnknownTime;
    if (!tied && event > open_until) starts.push_back(event);
    const uint32_t basket = by_moments ? events.basket(event) : 0;
    if (basket != 0 && (event == first || events.basket(event - 1) != basket)) {
      open_until = std::max(open_until, last_lines[basket]);
    }
  }
  starts.push_back(end);
}

Protocol protocol_for(const Log& log, std::span<const std::string> targets) {
  const std::vector<std::string>& names = log.type_names();
  Protocol protocol{.target_types = targets.empty() ? UINT64_MAX : 0};
  for (size_t at = 0; at < names.size(); ++at) {
    if (is_return(names[at])) protocol.return_types |= uint64_t{2} << at;
  }
  for (const std::string& target : targets) {
    if (names.empty()) {
      throw UsageError(
          phrase("`target` needs types of event, and the log has none; name their column with "
                 "`columns` type=NAME"));
    }
    const uint8_t type = type_number(names, target);
    if (type == 0) {
      throw UsageError(phrase("`target` cannot take {}; the log's types are {}", excerpt(target),
                              fmt::join(names, ", ")));
    }
    if (is_return(target)) {
      throw UsageError(
          phrase("`target` cannot take {}, since a return is never predicted; name "
                 "another type",
                 excerpt(target)));
    }
    protocol.target_types |= uint64_t{1} << type;
  }
  return protocol;
}

std::vector<int32_t> target_gaps(const Histories& log, const Protocol& protocol) {
  std::vector<int32_t> gaps;
  if (!protocol.by_moments && !has_kinds(log)) return gaps;
  gaps.resize(log.size());
  std::vector<int64_t> starts;
  std::unordered_map<int32_t, int64_t> steps_of_items;
  for (int32_t user = 0; user < log.users(); ++user) {
    protocol.find_steps(log, log.offsets[user], log.offsets[user + 1], starts);
    int64_t next = starts.back();
    for (size_t step = starts.size() - 1; step-- > 0;) {
      const int64_t later = next;
      const bool alone = starts[step + 1] - starts[step] == 1;
      for (int64_t event = starts[step + 1]; event-- > starts[step];) {
        const bool counts = protocol.is_target(log, event) &&
                            (alone || std::exchange(steps_of_items[log.items[event]],
                                                    starts[step + 1]) != starts[step + 1]);
        gaps[event] = static_cast<int32_t>(counts ? later - event : event - later);
        if (counts) next = event;
      }
    }
  }
  if (std::ranges::count(gaps, 1) == log.size()) return {};
  return gaps;
}

std::vector<uint8_t> kinds_of(const Events& events) {
  constexpr float kMany = 10;
  std::vector<uint8_t> kinds(has_kinds(events) ? events.size() : 0);
  for (int64_t event = 0; event < std::ssize(kinds); ++event) {
    const float quantity = events.quantity(event);
    const int size = quantity < 0 ? 3 : quantity >= kMany ? 2 : quantity > 1 ? 1 : 0;
    kinds[event] = static_cast<uint8_t>(4 * events.type(event) + size);
  }
  return kinds;
}

}  // namespace hyperclr
