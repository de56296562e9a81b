#include "model/settings/automatic.h"

#include <algorithm>
#include <cmath>

#include "kernels/common/portable.h"
#include "model/data/user_sample.h"
#include "model/networks/models.h"

namespace hyperclr {
namespace {

// Beyond so many logits an epoch, tokens × items, steps are sampled.
constexpr double kMostExactLogits = 3e10;
constexpr int32_t kUsualNegatives = 2048;

// Long enough for nine histories in ten, in steps of 50 up to 200.
int32_t window_length(std::vector<int64_t> lengths) {
  const auto long_one = lengths.begin() + std::ssize(lengths) * 9 / 10;
  std::ranges::nth_element(lengths, long_one);
  return static_cast<int32_t>(std::clamp<int64_t>(round_up<int64_t>(*long_one, 50), 50, 200));
}

// The usual size, but a small log still gets 32 steps an epoch, and a large one not far over 1,000.
int32_t batch_size(int64_t tokens, int64_t usual) {
  const int64_t size = std::max(std::min(usual, tokens / 32), tokens / 1000);
  return static_cast<int32_t>(std::min<int64_t>(round_up<int64_t>(size, 64), 16384));
}

int32_t count_items(const Histories& training) {
  std::vector<bool> touched(std::ranges::max(training.items) + 1);
  for (const int32_t item : training.items) touched[item] = true;
  return static_cast<int32_t>(std::ranges::count(touched, true));
}

// 0.5, and 0.15 less for each doubling of an item's events beyond 64, down to 0.2.
double dropout_rate(const Histories& training, int32_t items) {
  const double events_an_item = static_cast<double>(training.items.size()) / items;
  return std::clamp(std::round(50 - 15 * std::log2(events_an_item / 64)), 20., 50.) / 100;
}

// Training on a token costs about as much as 10,000 logits of a ranking, so this keeps validation
// near a tenth of an epoch. A log is validated whole while that takes only seconds.
int32_t users_an_epoch(std::span<const Query> valid, int64_t tokens, int32_t items) {
  const int64_t logits = std::max<int64_t>(1000 * tokens, 2'500'000'000);
  const int64_t targets = std::clamp<int64_t>(logits / items, 10'000, 100'000);
  if (std::ssize(valid) <= targets) return Settings::kAll;
  return static_cast<int32_t>(ceil_div(targets * count_users(valid), std::ssize(valid)));
}

}  // namespace

Settings choose_settings(Settings settings, const Histories& log, const Split& split,
                         Precision fastest) {
  if (settings.precision == "auto")
    settings.precision = fastest == Precision::bf16 ? "bf16" : "fp32";

  std::vector<int64_t> inputs;
  int64_t tokens = 0;
  for (int32_t user = 0; user < split.training.users(); ++user) {
    const auto history = split.training.of(user);
    if (!history.empty()) tokens += inputs.emplace_back(std::ssize(history) - 1);
  }
  const int32_t room = settings.batch_tokens.chosen ? settings.batch_tokens.value : INT32_MAX;
  settings.max_len.choose(std::min(window_length(std::move(inputs)), room));
  settings.batch_tokens.choose(std::max<int32_t>(
      batch_size(tokens, model_of(settings).usual_batch_tokens), settings.max_len));

  const int32_t touched_items = count_items(split.training);
  const bool large = static_cast<double>(tokens) * touched_items > kMostExactLogits;
  const bool may_sample = !model_of(settings).needs.all_negatives && settings.loss == "softmax";
  settings.negatives.choose(large && may_sample ? kUsualNegatives : Settings::kAll);
  settings.dropout.choose(dropout_rate(split.training, touched_items));

  const double epochs_a_step = settings.batch_tokens / static_cast<double>(tokens);
  settings.ema.choose(std::clamp(std::round(1e4 * (1 - epochs_a_step)) / 1e4, 0., 0.9999));

  settings.score_epoch_users.choose(users_an_epoch(split.valid, tokens, touched_items));

  const auto repeats =
      std::ranges::count_if(split.valid, [&](Query q) { return is_repeat(log, q); });
  settings.filter_seen.choose(100 * repeats <= std::ssize(split.valid));
  return settings;
}

}  // namespace hyperclr
