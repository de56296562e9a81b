// Which events belong together, and which are to be predicted. docs/evaluation.md has the rules.
#pragma once

#include <utility>

#include "model/data/log.h"

namespace hyperclr {

// A run keeps this with its split.
struct Protocol {
  // Whether a whole moment is predicted at once. Otherwise each event is, as in the papers.
  bool by_moments = false;
  // A bit for each type.
  uint64_t target_types = UINT64_MAX;
  uint64_t return_types = 0;

  bool is_return(const Events& events, int64_t event) const {
    return (return_types >> events.type(event) & 1) != 0 || events.quantity(event) < 0;
  }
  bool is_target(const Events& events, int64_t event) const {
    return (target_types >> events.type(event) & 1) != 0 && !is_return(events, event);
  }

  // Replaces `starts` by the first event of each step of one user's events first .. end - 1, and
  // then `end`. A step is a moment, or if the protocol has none, an event.
  void find_steps(const Events& events, int64_t first, int64_t end,
                  std::vector<int64_t>& starts) const;

  bool operator==(const Protocol&) const = default;
};

// `targets` are names of types; none means all but returns. Throws UsageError for a wrong one.
Protocol protocol_for(const Log& log, std::span<const std::string> targets);

// What LoadTargets takes as `log_gaps`. It is empty if each event is a step and a target.
std::vector<int32_t> target_gaps(const Histories& log, const Protocol& protocol);

// An event's type and the size of its quantity, as one number below kKinds. 0 is unknown.
inline constexpr int32_t kKinds = 256;
inline bool has_kinds(const Events& events) {
  return !events.types.empty() || !events.quantities.empty();
}
std::vector<uint8_t> kinds_of(const Events& events);

}  // namespace hyperclr
