// Eq. 19-20: causal multi-head attention within packed windows. See cpu.cpp and cuda.cu.
//
//   y_i = Σ_{j ≤ i} m_ij P_ij v_j,  P_i = softmax_j(q_i·k_j / √width + bias_ij),  m from dropout
//   dS_ij = P_ij (m_ij dy_i·v_j - dy_i·y_i), from which dq, dk and the biases' gradients follow
#pragma once

#include "kernels/common/atomic.h"
#include "kernels/elementwise/elementwise.h"
#include "kernels/time/time.h"

namespace hyperclr {

inline constexpr int32_t kLongestWindow = 1024;

struct Attention {
  // The biases are stored this many times smaller, so that Adam moves them this much faster.
  static constexpr float kBiasGain = 5;

  Packing packing;
  int32_t heads;
  int32_t max_len;  // no window is longer
  In qkv;           // [tokens × 3 dim]: queries, keys, values; each is its heads side by side
  In biases;  // optional, [heads × (kTimeBuckets + max_len)]: by elapsed time, then by distance
  const int64_t* times;
  const Random* draws;  // [tokens]; read only if dropout > 0
  uint32_t site;
  float dropout;
  Out y;
  Out log_totals;  // [tokens × heads] the log of each softmax's denominator, for the backward pass
  In pairs = {};   // optional, [tokens × at least max_len]: a query's own bias for each distance

  enum Part { kQueries, kKeys, kValues };

  HD int32_t head_width() const { return y.width / heads; }
  HD float scale() const { return 1 / sqrtf(static_cast<float>(head_width())); }

  template <class T>
  HD Matrix<T> slice(Matrix<T> matrix, int32_t head, Part part = kQueries) const {
    return matrix.columns(part * y.width + head * head_width(), head_width());
  }

  HD int32_t time_slot(int32_t query, int32_t key) const {
    return time_bucket(times[key], times[query]);
  }
  HD static int32_t distance_slot(int32_t query, int32_t key) { return kTimeBuckets + query - key; }

  HD float bias_of(int32_t head, int32_t by_time, int32_t by_distance) const {
    return kBiasGain * (biases[head][by_time] + biases[head][by_distance]);
  }
  HD float bias(int32_t head, int32_t query, int32_t key) const {
    return bias_of(head, time_slot(query, key), distance_slot(query, key));
  }

  HD float pair_bias(int32_t query, int32_t key) const { return pairs[query][query - key]; }

  HD Random stream(int32_t query) const { return draws[query].with(site); }

  // m_ij, from the query's stream and i - j
  HD float kept(Random of_query, int32_t head, int32_t distance) const {
    return dropout_factor(of_query, head * kLongestWindow + distance, dropout);
  }
};

// Many threads add to one bias's gradient, so it is summed in fixed point: the range is ±2²³ and
// the resolution 2⁻⁴⁰. A term is clamped to ±2¹², far above any gradient of a mean loss.
struct FixedPoint {
  HD static Word encode(float x) {
    constexpr float kLimit = 0x1p12F;
    const float clamped = x < kLimit ? greater(x, -kLimit) : kLimit;
    return static_cast<Word>(static_cast<int64_t>(clamped * 0x1p40F));
  }
  HD static float decode(Word sum) {
    return static_cast<float>(static_cast<int64_t>(sum)) * 0x1p-40F;
  }
};

// Writes dqkv, and adds each dS_ij to the sums of its two biases.
struct AttentionGradients {
  Attention forward;
  In dy;
  Out dqkv;
  Matrix<Word> bias_sums;  // dense
  Out dscores = {};        // with pairs: each head's dS, laid out as they are, side by side

  HD float& dscore(int32_t head, int32_t query, int32_t key) const {
    return dscores[query][head * forward.pairs.width + query - key];
  }
};

struct AddBiasSums {
  Rows rows;
  const Word* sums;
  float* dbiases;

  HD void element(int32_t i) const {
    dbiases[i] += Attention::kBiasGain * FixedPoint::decode(sums[i]);
  }
};

// Overwrites dqkv and adds to dbiases, which is dense and shaped like the biases.
struct AttentionBackward {
  Attention forward;
  In dy;
  Out dqkv;
  float* dbiases;
  Sink dpairs = {};

  template <class Device>
  void compose(Device& device) const {
    auto scratch = device.scratch();
    const Rows tokens = forward.packing.tokens;
    const int32_t width = forward.pairs.width;
    const Rows slots{forward.heads * forward.biases.width};
    AttentionGradients gradients{forward, dy, dqkv};
    if (forward.biases) {
      gradients.bias_sums = {scratch.template take<Word>(slots.capacity), forward.biases.width};
      device.zero(gradients.bias_sums.data, slots.capacity * sizeof(Word));
    }
    if (forward.pairs) {
      gradients.dscores = scratch.matrix(tokens.capacity, forward.heads * width);
      device.zero(gradients.dscores.data, sizeof(float) * tokens.capacity * forward.heads * width);
    }
    device.run(gradients);
    if (forward.biases) device.run(AddBiasSums{slots, gradients.bias_sums.data, dbiases});
    for (int32_t head = 0; forward.pairs && head < forward.heads; ++head) {
      const In dscores = gradients.dscores.columns(head * width, width);
      device.run(only({tokens, dscores, {dpairs.matrix, dpairs.add || head > 0}}));
    }
  }
};

}  // namespace hyperclr
