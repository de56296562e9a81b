// Layers that any network may use.
#pragma once

#include "engine/ops/dense.h"
#include "engine/ops/sequence.h"
#include "model/settings/settings.h"

namespace hyperclr {

Linear add_linear(Parameters& parameters, const std::string& name, int32_t inputs, int32_t outputs,
                  const Initializer& initializer = normal());
// A linear layer without a bias.
Linear add_projection(Parameters& parameters, const std::string& name, int32_t inputs,
                      int32_t outputs, const Initializer& initializer = normal());

// Eq. 18-20: a causal, post-norm Transformer with learned positions. Without attention_bias it is
// SASRec's encoder.
class Transformer {
 public:
  Transformer(Parameters& parameters, const Settings& settings);

  // A row for every token, or only for the last of each window.
  enum class Outputs { all_tokens, last_tokens };
  Tensor operator()(const Tensor& tokens, const Batch& batch, Outputs outputs,
                    const std::optional<Tensor>& pair_biases = {}) const;

 private:
  struct Block {
    Linear qkv;
    Heads heads;
    Linear merge;
    Norm after_attention;
    Linear widen;
    Linear narrow;
    Norm after_feed_forward;
  };

  float dropout_;
  float attention_dropout_;
  Parameter positions_;
  Norm input_norm_;
  std::vector<Block> blocks_;
};

// CL4SRec's loss: each of two random views of a window must pick the other from those of the batch.
// `encode` gives a row for each window.
void contrast_augmented(const Batch& batch, const Settings& settings, double weight,
                        const std::function<Tensor(const Batch& view)>& encode);

}  // namespace hyperclr
