// HGN (Ma, Kang and Liu, 2019): the user's embedding gates the features of the newest items, and
// then the items themselves.
#include "engine/ops/recent.h"
#include "model/networks/personal.h"

namespace hyperclr {
namespace {

class Hgn final : public PersonalNetwork {
 public:
  Hgn(const Settings& settings, NetworkSize size)
      : PersonalNetwork(settings, size, settings.dim),
        feature_gate_(add_linear(parameters_, "feature_gate", 2 * settings.dim, settings.dim)),
        w_item_(parameters_.add("instance_gate.item", 1, settings.dim, normal())),
        w_user_(parameters_.add("instance_gate.user", settings.lookback, settings.dim, normal())) {}

 private:
  // The long-term interest, the short-term one, and the item-item product all meet one candidate.
  Tensor states(const Tensor& tokens, const Tensor& users, const Batch& batch) const override {
    const auto rate = static_cast<float>(settings_.dropout);
    const int32_t lookback = settings_.lookback;
    const Tensor x = dropout(tokens, batch.draws, rate);
    const Tensor u = dropout(per_token(gather(users, batch.users), batch), batch.draws, rate);
    const Tensor gated = multiply(x, linear(concat(x, u), feature_gate_, Activation::kSigmoid));
    return sum(x.rows, {u, gated_mean(recent(gated, lookback, batch), u, w_item_, w_user_, batch),
                        pool(recent(x, lookback, batch), lookback, Pool::kSum)});
  }

  Linear feature_gate_;
  Parameter w_item_;
  Parameter w_user_;
};

}  // namespace

std::unique_ptr<Network> make_hgn(const Settings& settings, NetworkSize size) {
  return std::make_unique<Hgn>(settings, size);
}

}  // namespace hyperclr
