// Adam and the running average of the weights, in one pass that also clears the gradients.
#pragma once

#include "kernels/common/math.h"
#include "kernels/common/matrix.h"
#include "kernels/common/step.h"

namespace hyperclr {

HD double power(double base, int64_t exponent) {
  double result = 1;
  for (; exponent > 0; exponent /= 2, base *= base) {
    if (exponent % 2 == 1) result *= base;
  }
  return result;
}

// What the update needs of the step number t.
struct AdamRates {
  static constexpr double kBeta1 = 0.9;
  static constexpr double kBeta2 = 0.999;

  float stride;    // learning rate / (1 - β₁ᵗ)
  float variance;  // 1 / (1 - β₂ᵗ)
  float average;   // (1 - decay) / (1 - decayᵗ), which keeps the average free of bias

  HD static AdamRates of(int64_t t, float learning_rate, float average_decay) {
    return {static_cast<float>(learning_rate / (1 - power(kBeta1, t))),
            static_cast<float>(1 / (1 - power(kBeta2, t))),
            static_cast<float>((1. - average_decay) / (1 - power(average_decay, t)))};
  }

  HD AdamRates faster(float pace) const { return {pace * stride, variance, average}; }

  template <class V>
  HD V move(V m, V v) const {
    constexpr float kEpsilon = 1e-8F;
    return stride * m / (sqrt(variance * v) + kEpsilon);
  }
};

struct AdvanceStep {
  Step* step;
  float average_decay;
  AdamRates* rates;
  Rows rows{1};

  HD void element(int32_t) const {
    *rates = AdamRates::of(++step->number, step->learning_rate, average_decay);
  }
};

// The same shape four times over.
struct AdamState {
  Out weights;
  Out means;
  Out variances;
  Out averages;

  // Takes one step for a pack of row r, whose gradient is g.
  template <class At, class V>
  HD void update(At at, int32_t r, AdamRates rate, V g) const {
    constexpr auto kMeanRate = static_cast<float>(1 - AdamRates::kBeta1);
    constexpr auto kVarianceRate = static_cast<float>(1 - AdamRates::kBeta2);
    const V m = approach(at, means[r], kMeanRate, g);
    const V v = approach(at, variances[r], kVarianceRate, g * g);
    const V w = at.load(weights[r]) - rate.move(m, v);
    at.store(weights[r], w);
    approach(at, averages[r], rate.average, w);
  }

  template <class At, class V>
  HD static V approach(At at, float* kept, float share, V goal) {
    const V value = at.load(kept) + share * (goal - at.load(kept));
    at.store(kept, value);
    return value;
  }
};

struct AdamUpdate {
  Rows rows;
  const AdamRates* rates;
  AdamState state;
  Out gradients;
  // The first rows may learn at a multiple of the rate.
  int32_t paced_rows = 0;
  float pace = 1;

  template <class Team>
  HD void row(Team team, int32_t r) const {
    const AdamRates rate = rates->faster(r < paced_rows ? pace : 1);
    team.each(gradients.width, [&](auto at) {
      state.update(at, r, rate, at.load(gradients[r]));
      at.store(gradients[r], at.zero());
    });
  }
};

}  // namespace hyperclr
