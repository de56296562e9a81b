// GRU4Rec (Hidasi et al., 2016), with one table for inputs and candidates as in its later versions.
#include <cmath>

#include "model/networks/factories.h"
#include "model/networks/layers.h"

namespace hyperclr {
namespace {

class Gru4Rec final : public Network {
 public:
  Gru4Rec(const Settings& settings, NetworkSize size)
      : settings_(settings), items_(parameters_, size.items, settings.dim) {
    const int32_t d = settings.dim;
    const Initializer glorot = normal(1 / std::sqrt(static_cast<float>(d)));
    input_ = add_linear(parameters_, "input", d, Gru::kGates * d, glorot);
    recurrent_ = parameters_.add("recurrent", d, Gru::kGates * d, glorot);
  }

  void loss(ItemSource& source, const DeviceGraphs&) const override {
    const Tensor items = items_(source);
    source.predict_next(states(items, source.batch()), items);
  }

  Tables item_tables(Tape& tape, const DeviceGraphs&) const override {
    return {{kCandidates, items_(tape)}};
  }

  Tensor encode(const Batch& batch, const Tables&) const override {
    return gather(states(items_(*batch.tape), batch), batch.last_tokens);
  }

 private:
  Tensor states(const Tensor& items, const Batch& batch) const {
    const auto rate = static_cast<float>(settings_.dropout);
    const Tensor x = dropout(gather(items, batch.items), batch.draws, rate);
    return dropout(gru(linear(x, input_), recurrent_, batch), batch.draws, rate);
  }

  Settings settings_;
  ItemEncoder items_;
  Linear input_;
  Parameter recurrent_;
};

}  // namespace

std::unique_ptr<Network> make_gru4rec(const Settings& settings, NetworkSize size) {
  return std::make_unique<Gru4Rec>(settings, size);
}

}  // namespace hyperclr
