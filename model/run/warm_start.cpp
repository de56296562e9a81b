#include "model/run/warm_start.h"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "include/hyperclr/errors.h"
#include "model/base/phrase.h"
#include "model/data/ids.h"
#include "model/networks/network.h"

namespace hyperclr {
namespace {

// Validation goes on gaining a little for as long as a fresh run takes, so patience alone would
// save no time. docs/results.md has the figures.
constexpr int32_t kWarmEpochs = 2;

bool same_shapes(const Settings& a, const Settings& b) {
  return std::ranges::equal(make_network(a, {1, 1})->parameters().entries(),
                            make_network(b, {1, 1})->parameters().entries(),
                            [](const Parameters::Entry& x, const Parameters::Entry& y) {
                              return x.name == y.name && x.parameter.rows == y.parameter.rows &&
                                     x.parameter.width == y.parameter.width;
                            });
}

void expect_same_network(const Settings& earlier, const Settings& settings) {
  if (settings.model != earlier.model) {
    throw UsageError(
        phrase("the run of `init_from` is of the model {}, and its weights fit no other; "
               "leave out `model` {}",
               earlier.model, settings.model));
  }
  const auto before = settings_json(earlier);
  const auto now = settings_json(settings);
  Settings changed = earlier;
  for (const auto& [key, value] : now.items()) {
    apply_json(changed, {{key, value}});
    if (same_shapes(earlier, changed)) continue;
    throw UsageError(phrase(
        "the run of `init_from` has {0}={1}, and its weights fit no other; leave out {0}={2}", key,
        before[key].dump(), value.dump()));
  }
}

}  // namespace

Request inherited_request(const Run& earlier) {
  Request request{.settings = earlier.request.settings, .reading = earlier.log.reading};
  request.splitting.targets = earlier.request.splitting.targets;
  // These shape the weights.
  request.settings.max_len = earlier.model.settings.max_len;
  request.settings.event_kinds = earlier.model.settings.event_kinds;
  request.settings.epochs = kWarmEpochs;
  return request;
}

void inherit(const Run& earlier, const Dataset& data, TrainingState& state) {
  constexpr size_t kFewTargets = 2000;
  const auto& [log, split] = data;
  Settings& settings = state.settings;
  state.weights = inherited_weights(earlier, settings, log);
  state.is_warm = true;
  const Protocol& protocol = split.record.protocol;
  const Protocol& before = earlier.split.protocol;
  if (protocol.by_moments == before.by_moments && protocol.target_types == before.target_types &&
      settings.blend == earlier.model.settings.blend) {
    state.rankers = earlier.model.rankers;
    if (split.valid.size() < kFewTargets)
      settings.filter_seen.choose(earlier.model.settings.filter_seen);
  }
  settings.loss_scale.choose(earlier.model.settings.loss_scale);  // the weights have adapted to it
  if (!follows_time(log.histories, split.record)) return;
  const std::vector<int32_t> seen = find_seen(earlier.as_earlier(), log).counts;
  int64_t unseen = 0;
  for (int32_t user = 0; user < log.histories.users(); ++user) {
    unseen += std::max<int64_t>(std::ssize(split.training.of(user)) - seen[user], 0);
  }
  state.knows_training = 100 * unseen < split.training.size();
}

std::vector<float> inherited_weights(const Run& earlier, const Settings& settings, const Log& log) {
  expect_same_network(earlier.model.settings, settings);
  const auto old_network = make_network(settings, {earlier.model.items, earlier.model.users});
  const auto network =
      make_network(settings, {static_cast<int32_t>(log.item_ids.size()), log.histories.users()});
  const std::vector<int32_t> old_items = places_in(earlier.log.item_ids, log.item_ids);
  const std::vector<int32_t> old_users = places_in(earlier.log.user_ids, log.user_ids);

  std::vector<float> weights = network->parameters().initial_values(settings.seed);
  auto old = old_network->parameters().entries().begin();
  for (const auto& [name, parameter, initializer, axis] : network->parameters().entries()) {
    const float* from = &earlier.model.weights[old++->parameter.offset];
    const size_t width = parameter.width;
    for (int32_t row = 0; row < parameter.rows; ++row) {
      int32_t old_row = row;
      if (axis == Axis::items) old_row = old_items[row];
      if (axis == Axis::users) old_row = old_users[row];
      if (old_row == kAbsent) continue;
      std::copy_n(from + old_row * width, width, &weights[parameter.offset + row * width]);
    }
  }
  return weights;
}

}  // namespace hyperclr
