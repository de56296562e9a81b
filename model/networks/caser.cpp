// Caser (Tang and Wang, 2018): convolutions over the newest embeddings, beside the user's own.
#include <fmt/format.h>

#include "engine/ops/recent.h"
#include "include/hyperclr/errors.h"
#include "model/networks/personal.h"

namespace hyperclr {
namespace {

// The authors' numbers of filters: vertical ones, and horizontal ones of each height.
constexpr int32_t kVertical = 4;
constexpr int32_t kHorizontal = 16;

class Caser final : public PersonalNetwork {
 public:
  Caser(const Settings& settings, NetworkSize size)
      : PersonalNetwork(settings, size, 2 * settings.dim) {
    const int32_t d = settings.dim;
    const int32_t lookback = settings.lookback;
    vertical_ = parameters_.add("vertical", kVertical, lookback, normal(0.25F));
    for (int32_t height = 1; height <= lookback; ++height) {
      horizontal_.push_back(
          add_linear(parameters_, fmt::format("horizontal{}", height), height * d, kHorizontal));
    }
    hidden_ = add_linear(parameters_, "hidden", kVertical * d + kHorizontal * lookback, d);
  }

 private:
  // A filter is applied once for each token that it can end on, and later tokens share the result.
  Tensor horizontal(const Tensor& x, int32_t height, const Batch& batch) const {
    const Tensor matches =
        linear(recent(x, height, batch), horizontal_[height - 1], Activation::kRelu);
    const int32_t places = settings_.lookback - height + 1;
    return pool(recent(matches, places, batch), places, Pool::kMax);
  }

  Tensor states(const Tensor& tokens, const Tensor& users, const Batch& batch) const override {
    const auto rate = static_cast<float>(settings_.dropout);
    Tensor features = horizontal(tokens, 1, batch);
    for (int32_t height = 2; height <= settings_.lookback; ++height) {
      features = concat(features, horizontal(tokens, height, batch));
    }
    features = concat(features, mix_blocks(recent(tokens, settings_.lookback, batch), vertical_));
    const Tensor z = linear(dropout(features, batch.draws, rate), hidden_, Activation::kRelu);
    return concat(z, dropout(per_token(gather(users, batch.users), batch), batch.draws, rate));
  }

  Parameter vertical_;
  std::vector<Linear> horizontal_;
  Linear hidden_;
};

}  // namespace

std::unique_ptr<Network> make_caser(const Settings& settings, NetworkSize size) {
  if (settings.dim > 256) {
    throw UsageError(fmt::format(
        "caser's candidates are twice as wide as dim, so dim must be at most 256, not {}",
        settings.dim));
  }
  return std::make_unique<Caser>(settings, size);
}

}  // namespace hyperclr
