// Layers that any network may use.
#pragma once

#include "engine/ops/dense.h"
#include "engine/ops/sequence.h"
#include "model/settings.h"

namespace hyperclr {

Linear add_linear(Parameters& parameters, const std::string& name, int32_t inputs, int32_t outputs);
// A linear layer without a bias.
Linear add_projection(Parameters& parameters, const std::string& name, int32_t inputs,
                      int32_t outputs, const Initializer& initializer = normal());

// Eq. 18-20: a causal, post-norm Transformer with learned positions.
class Transformer {
 public:
  Transformer(Parameters& parameters, const Settings& settings);

  // A row for every token or, for inference, only for the last of each window.
  enum class Outputs { all_tokens, last_tokens };
  Tensor operator()(const Tensor& tokens, const Batch& batch, Outputs outputs) const;

 private:
  struct Block {
    Linear qkv;
    Parameter biases;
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

}  // namespace hyperclr
