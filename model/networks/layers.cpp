#include "model/networks/layers.h"

#include <cmath>

#include "engine/ops/loss.h"

namespace hyperclr {
namespace {

Norm add_norm(Parameters& parameters, const std::string& name, int32_t width) {
  return {parameters.add(name + ".gain", 1, width, constant(1)),
          parameters.add(name + ".bias", 1, width, constant(0))};
}

// Attention starts out preferring recent events, and blind to time.
float initial_bias(Random, int32_t, int32_t slot) {
  const int32_t distance = slot - kTimeBuckets;
  return distance < 0 ? 0 : -0.1F * std::log1p(static_cast<float>(distance));
}

Heads add_heads(Parameters& parameters, const std::string& block, const Settings& settings) {
  Heads heads{settings.heads, settings.max_len};
  if (settings.attention_bias) {
    heads.biases = parameters.add(block + ".attention_biases", heads.count,
                                  kTimeBuckets + heads.max_len, initial_bias);
  }
  return heads;
}

}  // namespace

Linear add_projection(Parameters& parameters, const std::string& name, int32_t inputs,
                      int32_t outputs, const Initializer& initializer) {
  return {parameters.add(name + ".weight", inputs, outputs, initializer)};
}

Linear add_linear(Parameters& parameters, const std::string& name, int32_t inputs, int32_t outputs,
                  const Initializer& initializer) {
  return {add_projection(parameters, name, inputs, outputs, initializer).weight,
          parameters.add(name + ".bias", 1, outputs, constant(0))};
}

Transformer::Transformer(Parameters& parameters, const Settings& settings)
    : dropout_(static_cast<float>(settings.dropout)),
      attention_dropout_(static_cast<float>(settings.attention_dropout)),
      positions_(parameters.add("positions", settings.max_len, settings.dim, normal())),
      input_norm_(add_norm(parameters, "input_norm", settings.dim)) {
  const int32_t d = settings.dim;
  for (int32_t layer = 0; layer < settings.layers; ++layer) {
    const std::string name = "block" + std::to_string(layer);
    blocks_.push_back({
        .qkv = add_linear(parameters, name + ".qkv", d, 3 * d),
        .heads = add_heads(parameters, name, settings),
        .merge = add_linear(parameters, name + ".merge", d, d),
        .after_attention = add_norm(parameters, name + ".attention_norm", d),
        .widen = add_linear(parameters, name + ".widen", d, 4 * d),
        .narrow = add_linear(parameters, name + ".narrow", 4 * d, d),
        .after_feed_forward = add_norm(parameters, name + ".feed_forward_norm", d),
    });
  }
}

Tensor Transformer::operator()(const Tensor& tokens, const Batch& batch, Outputs outputs,
                               const std::optional<Tensor>& pair_biases) const {
  const Tensor positions = gather((*batch.tape)[positions_], batch.positions);
  Tensor h = layer_norm(tokens, input_norm_, positions, {.draws = batch.draws, .after = dropout_});
  Dropouts drop{.draws = batch.draws, .before = dropout_};
  for (const Block& block : blocks_) {
    Tensor heads =
        attention(linear(h, block.qkv), block.heads, batch, attention_dropout_, pair_biases);
    if (outputs == Outputs::last_tokens && &block == &blocks_.back()) {
      heads = gather(heads, batch.last_tokens);
      h = gather(h, batch.last_tokens);
      if (batch.tape->training()) drop.draws = window_draws(batch);
    }
    h = layer_norm(linear(heads, block.merge), block.after_attention, h, drop);
    h = layer_norm(feed_forward(h, block.widen, block.narrow), block.after_feed_forward, h, drop);
  }
  return h;
}

void contrast_augmented(const Batch& batch, const Settings& settings, double weight,
                        const std::function<Tensor(const Batch&)>& encode) {
  if (weight == 0) return;
  const Augmentation shares{static_cast<float>(settings.augment_crop),
                            static_cast<float>(settings.augment_mask),
                            static_cast<float>(settings.augment_reorder)};
  const Tensor first = encode(augment(batch, shares));
  const Tensor second = encode(augment(batch, shares));
  const Tensor scaled =
      sum(first.rows, {first}, static_cast<float>(1 / settings.contrast_temperature));
  contrastive_loss(scaled, second, static_cast<float>(weight / 2));
  contrastive_loss(second, scaled, static_cast<float>(weight / 2));
}

}  // namespace hyperclr
