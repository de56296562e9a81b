#include "tests/reference/transformer.h"

#include <numeric>

#include "tests/reference/layers.h"

namespace hyperclr::reference {
namespace {

Dense norm(const Weights& weights, const std::string& name, const Dense& x) {
  return layer_norm(x, weights.at(name + ".gain"), weights.at(name + ".bias"));
}

}  // namespace

Dense affine(const Weights& weights, const std::string& name, const Dense& x) {
  return linear(x, weights.at(name + ".weight"), weights.at(name + ".bias"));
}

Integers last_tokens(const Tokens& batch) {
  Integers last;
  for (int n = 0; n < std::ssize(batch.items); ++n) {
    if (n + 1 == std::ssize(batch.items) || batch.positions[n + 1] == 0) last.push_back(n);
  }
  return last;
}

Dense transformer(const Weights& weights, int layers, int heads, const Dense& x,
                  const Tokens& batch, const Masks* masks, const Dense& pairs) {
  const Dense ones(1, x.width, 1);
  Dense h = norm(weights, "input_norm", x + gather(weights.at("positions"), batch.positions));
  if (masks != nullptr) h = h * masks->input;
  for (int layer = 0; layer < layers; ++layer) {
    const std::string block = "block" + std::to_string(layer);
    const auto kept = masks != nullptr ? masks->blocks[layer] : Masks::Block{{}, ones, ones};
    const auto learned = weights.find(block + ".attention_biases");
    const Dense biases =
        learned != weights.end() ? learned->second : Dense(heads, kBuckets + x.rows);
    const Dense attended = attention(affine(weights, block + ".qkv", h), biases, batch.positions,
                                     batch.times, kept.attention, pairs);
    h = norm(weights, block + ".attention_norm",
             h + affine(weights, block + ".merge", attended) * kept.after_attention);
    const Dense wide = gelu(affine(weights, block + ".widen", h));
    h = norm(weights, block + ".feed_forward_norm",
             h + affine(weights, block + ".narrow", wide) * kept.after_feed_forward);
  }
  return h;
}

double next_item_loss(Dense logits, const Tokens& batch, std::span<const double> target_weights,
                      bool hide_seen, const Dense& corrections) {
  Dense shares(logits.rows, logits.width);
  for (int n = 0; n < logits.rows; ++n) {
    const size_t targets = std::min(target_weights.size(), batch.futures[n].size());
    const double total =
        std::accumulate(target_weights.data(), target_weights.data() + targets, 0.);
    for (size_t k = 0; k < targets; ++k)
      shares[n][batch.futures[n][k]] += target_weights[k] / total;
    for (int c = 0; c < corrections.width; ++c) {
      if (shares[n][c] == 0) logits[n][c] += corrections[0][c];
    }
    for (int t = n - batch.positions[n]; hide_seen && t <= n; ++t) {
      if (shares[n][batch.items[t]] == 0) logits[n][batch.items[t]] = kRuledOut;
    }
  }
  return cross_entropy(logits, shares);
}

}  // namespace hyperclr::reference
