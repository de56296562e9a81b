#include "model/data/log_shape.h"

#include <algorithm>

#include "model/data/user_subset.h"

namespace hyperclr {

LogShape shape_of(const Histories& log, const Split& split) {
  const Histories& training = split.training;
  LogShape shape{.events = training.size(),
                 .valid_targets = std::ssize(split.valid),
                 .valid_users = count_users(split.valid),
                 .valid_repeats = std::ranges::count_if(
                     split.valid, [&](Query target) { return is_repeat(log, target); })};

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
