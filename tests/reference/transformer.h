// What the references of whole models share: named weights, batches, the Transformer and the loss.
#pragma once

#include <map>
#include <span>
#include <string>

#include "tests/reference/sequence.h"

namespace hyperclr::reference {

// By the names that they have in a model's file.
using Weights = std::map<std::string, Dense>;

// Windows end to end, as in sequence.h.
struct Tokens {
  Integers users;  // one for each window
  Integers items;
  Integers positions;
  std::vector<Time> times;
  Lists futures;  // all the items that follow each token in its history
};

// The factors that dropout applies.
struct Masks {
  struct Block {
    std::vector<Dense> attention;  // as attention() takes them
    Dense after_attention;
    Dense after_feed_forward;
  };

  Dense input;
  std::vector<Block> blocks;
};

Dense affine(const Weights& weights, const std::string& name, const Dense& x);

Integers last_tokens(const Tokens& batch);

// Eq. 18-20, with attention's biases if the weights have them. Inference has no masks.
Dense transformer(const Weights& weights, int layers, int heads, const Dense& x,
                  const Tokens& batch, const Masks* masks, const Dense& pairs = {});

// Eq. 22-23. `target_weights` are for a token's next events, nearest first. `corrections`, if
// given, are added to the logits of all but the targets.
double next_item_loss(Dense logits, const Tokens& batch, std::span<const double> target_weights,
                      bool hide_seen, const Dense& corrections = {});

}  // namespace hyperclr::reference
