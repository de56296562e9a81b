#include "model/settings/automatic.h"

#include <algorithm>
#include <cmath>

#include "kernels/common/portable.h"
#include "model/settings/presets.h"

namespace hyperclr {
namespace {

// Beyond so many logits an epoch, tokens × items, steps are sampled.
constexpr double kMostExactLogits = 3e10;
constexpr int32_t kUsualNegatives = 2048;

// The usual size, but a small log still gets 32 steps an epoch, and a large one not far over 1,000.
int32_t batch_size(int64_t tokens, int64_t usual) {
  const int64_t size = std::max(std::min(usual, tokens / 32), tokens / 1000);
  return static_cast<int32_t>(std::min<int64_t>(round_up<int64_t>(size, 64), 16384));
}

// 0.5, and 0.15 less for each doubling of an item's events beyond 64, down to 0.2.
double dropout_rate(const LogShape& log) {
  const double events_an_item = static_cast<double>(log.events) / log.items;
  return std::clamp(std::round(50 - 15 * std::log2(events_an_item / 64)), 20., 50.) / 100;
}

// Training on a token costs about as much as 10,000 logits of a ranking, so this keeps validation
// near a tenth of an epoch. A log is validated whole while that takes only seconds.
int32_t users_an_epoch(const LogShape& log) {
  const int64_t logits = std::max<int64_t>(1000 * log.tokens, 2'500'000'000);
  const int64_t targets = std::clamp<int64_t>(logits / log.items, 10'000, 100'000);
  if (log.valid_targets <= targets) return Settings::kAll;
  return static_cast<int32_t>(ceil_div(targets * log.valid_users, log.valid_targets));
}

}  // namespace

Settings choose_settings(Settings settings, const LogShape& log, Precision fastest) {
  const ModelKind& model = model_of(settings);
  settings.precision.choose(fastest);

  const auto window =
      static_cast<int32_t>(std::clamp<int64_t>(round_up<int64_t>(log.long_history, 50), 50, 200));
  settings.max_len.choose(
      settings.batch_tokens.chosen ? std::min<int32_t>(window, settings.batch_tokens) : window);
  settings.batch_tokens.choose(
      std::max<int32_t>(batch_size(log.tokens, model.usual_batch_tokens), settings.max_len));

  const bool large = static_cast<double>(log.tokens) * log.items > kMostExactLogits;
  const bool may_sample = !model.needs.all_negatives && settings.loss == Settings::Loss::softmax;
  settings.negatives.choose(large && may_sample ? kUsualNegatives : Settings::kAll);
  settings.dropout.choose(dropout_rate(log));

  const double epochs_a_step = settings.batch_tokens / static_cast<double>(log.tokens);
  settings.ema.choose(std::clamp(std::round(1e4 * (1 - epochs_a_step)) / 1e4, 0., 0.9999));
  settings.score_epoch_users.choose(users_an_epoch(log));
  settings.filter_seen.choose(100 * log.valid_repeats <= log.valid_targets);
  return settings;
}

}  // namespace hyperclr
