#include "model/data/log_shape.h"

#include <algorithm>

#include "model/data/user_subset.h"

namespace hyperclr {
namespace {

double share_of(int64_t part, int64_t whole) {
  return static_cast<double>(part) / static_cast<double>(std::max<int64_t>(whole, 1));
}

}  // namespace

// A night may have few validation targets, so with moments, the training events have the say.
double repeat_share(const Histories& log, const Split& split) {
  const Protocol& protocol = split.record.protocol;
  if (!protocol.by_moments) {
    const auto repeats = [&](Query target) { return is_repeat(log, target); };
    return share_of(std::ranges::count_if(split.valid, repeats), std::ssize(split.valid));
  }
  const Histories& events = split.training;
  std::vector<int64_t> firsts(std::ranges::max(log.items) + 1, -1);  // in the latest history
  std::vector<int64_t> starts;
  int64_t targets = 0;
  int64_t repeats = 0;
  for (int32_t user = 0; user < events.users(); ++user) {
    protocol.find_steps(events, events.offsets[user], events.offsets[user + 1], starts);
    for (size_t step = 0; step + 1 < starts.size(); ++step) {
      for (int64_t event = starts[step]; event < starts[step + 1]; ++event) {
        int64_t& first = firsts[events.items[event]];
        if (first < starts[0]) first = event;
        if (step == 0 || !protocol.is_target(events, event)) continue;
        ++targets;
        repeats += first < starts[step] ? 1 : 0;
      }
    }
  }
  return share_of(repeats, targets);
}

LogShape shape_of(const Histories& log, const Split& split) {
  const Histories& training = split.training;
  const bool by_moments = split.record.protocol.by_moments;
  LogShape shape{.events = training.size(),
                 .valid_cases = std::ssize(cases_of(split.valid)),
                 .valid_users = count_users(split.valid),
                 .repeat_share = repeat_share(log, split),
                 .by_moments = by_moments,
                 .has_kinds = has_kinds(training)};
  std::vector<int64_t> tokens;
  for (int32_t user = 0; user < training.users(); ++user) {
    const auto history = training.of(user);
    if (!history.empty()) shape.tokens += tokens.emplace_back(std::ssize(history) - 1);
  }
  const auto long_one = tokens.begin() + std::ssize(tokens) * 9 / 10;
  std::ranges::nth_element(tokens, long_one);
  shape.long_history = *long_one;

  std::vector<bool> touched(std::ranges::max(training.items) + 1);
  for (const int32_t item : training.items) touched[item] = true;
  shape.items = static_cast<int32_t>(std::ranges::count(touched, true));
  return shape;
}

}  // namespace hyperclr
