#include "model/settings/automatic.h"

#include <algorithm>
#include <cmath>

#include "kernels/common/portable.h"
#include "model/settings/presets.h"

namespace hyperclr {
namespace {

// Beyond so many logits an epoch, tokens × items, any model that can takes sampled steps.
constexpr double kMostExactLogits = 3e10;
constexpr int32_t kLongestPatience = 6;
constexpr double kUsualRate = 0.003;
// The batch that fills an H100, and the largest at which accuracy is known to hold on a small log.
constexpr int32_t kLargestFilling = 2112;

int32_t negatives(const Settings& settings, const LogShape& log) {
  const ModelKind& model = model_of(settings);
  if (model.needs.all_negatives || settings.loss == Settings::Loss::binary) return Settings::kAll;
  if (static_cast<double>(log.tokens) * log.items > kMostExactLogits) return 2048;
  return model.brisk ? 1024 : Settings::kAll;
}

// The usual size, but a small log still gets 32 steps an epoch, and a large one not far over 1,000.
int32_t batch_size(int64_t tokens, int64_t usual) {
  const int64_t size = std::max(std::min(usual, tokens / 32), tokens / 1000);
  return static_cast<int32_t>(std::min<int64_t>(round_up<int64_t>(size, 64), 16384));
}

// 0 up to 32 events an item, and 1 from 128 on. A dense log overfits less, supports sharper
// predictions, and gains for longer.
double density(const LogShape& log) {
  return std::clamp(std::log2(static_cast<double>(log.events) / log.items / 32) / 2, 0., 1.);
}

double rounded(double value) { return std::round(1e4 * value) / 1e4; }

// Validation is judged over at least 250,000 tokens, since a small log's is noisy.
int32_t patience(const LogShape& log) {
  return static_cast<int32_t>(
      std::clamp<int64_t>(ceil_div<int64_t>(250'000, log.tokens + 1), 2, kLongestPatience));
}

// 1%, or 0.5% on a dense log. An epoch of under 125,000 tokens is cheaper, and may gain less.
double min_gain(const LogShape& log) {
  return rounded((0.01 - 0.005 * density(log)) *
                 std::min(static_cast<double>(log.tokens) / 125'000, 1.));
}

// Training on a token costs about as much as 10,000 logits of a ranking, so this keeps validation
// near a tenth of an epoch. Unless the run is brisk, a log is validated whole while that takes only
// seconds.
int32_t users_an_epoch(const LogShape& log, bool brisk) {
  const int64_t logits = std::max<int64_t>(1000 * log.tokens, brisk ? 0 : 2'500'000'000);
  const int64_t targets = std::clamp<int64_t>(logits / log.items, 10'000, 100'000);
  if (log.valid_cases <= targets) return Settings::kAll;
  if (log.by_moments) return static_cast<int32_t>(targets);  // their moments are thinned out
  return static_cast<int32_t>(ceil_div(targets * log.valid_users, log.valid_cases));
}

}  // namespace

Settings choose_settings(Settings settings, const LogShape& log, Precision fastest,
                         int32_t filling_rows) {
  const ModelKind& model = model_of(settings);
  settings.precision.choose(fastest);

  const auto window =
      static_cast<int32_t>(std::clamp<int64_t>(round_up<int64_t>(log.long_history, 50), 50, 200));
  settings.max_len.choose(
      settings.batch_tokens.chosen ? std::min<int32_t>(window, settings.batch_tokens) : window);
  const auto batch = [&](int32_t wanted) {
    return std::max<int32_t>(batch_size(log.tokens, wanted), settings.max_len);
  };
  const int32_t usual = batch(model.usual_batch_tokens);
  const bool may_fill = model.brisk && !settings.batch_tokens.chosen;
  const int32_t filled =
      std::max(usual, batch(may_fill ? std::min(filling_rows, kLargestFilling) : 0));
  settings.batch_tokens.choose(filled);
  settings.lr.choose(rounded(kUsualRate * std::pow(static_cast<double>(filled) / usual, 0.15)));

  settings.negatives.choose(negatives(settings, log));
  settings.dropout.choose(std::round(35 - 15 * density(log)) / 100);
  settings.loss_scale.choose(std::round(100 + 40 * density(log)) / 10);
  settings.graph_max_neighbours.choose(usual_neighbours(log.items));
  // The ranker finds repeats by itself, so the more there are, the less a network's last gains
  // count.
  if (settings.blend && log.by_moments && log.repeat_share / 10 > min_gain(log) &&
      filled == usual) {
    settings.min_gain.choose(rounded(log.repeat_share / 10));
  }
  if (filled > usual) {  // an epoch then has fewer steps, and costs little
    settings.patience.choose(std::max(patience(log), 4));
    settings.min_gain.choose(rounded(min_gain(log) / 4));
  }
  settings.patience.choose(model.brisk ? patience(log) : kLongestPatience);
  settings.min_gain.choose(model.brisk ? min_gain(log) : 0);

  const double epochs_a_step = settings.batch_tokens / static_cast<double>(log.tokens);
  settings.ema.choose(std::clamp(rounded(1 - epochs_a_step), 0., 0.9999));
  settings.score_epoch_users.choose(users_an_epoch(log, model.brisk));
  // With moments, a ranker learns who repeats what.
  const bool may_repeat =
      (settings.blend && log.by_moments) || (model.rule && repeats(*model.rule));
  settings.filter_seen.choose(LogShape::are_rare(log.repeat_share) && !may_repeat);
  settings.event_kinds.choose(log.has_kinds);
  settings.prior_weight = 0;
  return settings;
}

}  // namespace hyperclr
