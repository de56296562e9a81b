// Adam and the running average of the weights, in one pass over all parameters.
#pragma once

#include "kernels/common/math.h"
#include "kernels/common/matrix.h"
#include "kernels/common/step.h"

namespace hyperclr {

// What the update needs of the step number t.
struct AdamRates {
  static constexpr double kBeta1 = 0.9;
  static constexpr double kBeta2 = 0.999;

  float stride;    // learning rate / (1 - β₁ᵗ)
  float variance;  // 1 / (1 - β₂ᵗ)
  float average;   // (1 - decay) / (1 - decayᵗ), which keeps the average free of bias
};

struct AdvanceStep {
  Step* step;
  float average_decay;
  AdamRates* rates;
  Rows rows{1};

  HD void element(int32_t) const {
    const int64_t t = ++step->number;
    *rates = {static_cast<float>(step->learning_rate / (1 - power(AdamRates::kBeta1, t))),
              static_cast<float>(1 / (1 - power(AdamRates::kBeta2, t))),
              static_cast<float>((1. - average_decay) / (1 - power(average_decay, t)))};
  }

  HD static double power(double base, int64_t exponent) {
    double result = 1;
    for (; exponent > 0; exponent /= 2, base *= base) {
      if (exponent % 2 == 1) result *= base;
    }
    return result;
  }
};

// The same shape five times over.
struct AdamState {
  Out weights;
  Out gradients;
  Out means;
  Out variances;
  Out averages;
};

struct AdamUpdate {
  Rows rows;
  const AdamRates* rates;
  AdamState state;

  template <class Team>
  HD void row(Team team, int32_t r) const {
    constexpr float kEpsilon = 1e-8F;
    constexpr auto kMeanRate = static_cast<float>(1 - AdamRates::kBeta1);
    constexpr auto kVarianceRate = static_cast<float>(1 - AdamRates::kBeta2);
    const AdamRates rate = *rates;
    team.each(state.weights.width, [&](auto at) {
      const auto approach = [&](float* kept, float share, auto goal) {
        const auto value = at.load(kept) + share * (goal - at.load(kept));
        at.store(kept, value);
        return value;
      };
      const auto g = at.load(state.gradients[r]);
      const auto m = approach(state.means[r], kMeanRate, g);
      const auto v = approach(state.variances[r], kVarianceRate, g * g);
      const auto w =
          at.load(state.weights[r]) - rate.stride * m / (sqrt(rate.variance * v) + kEpsilon);
      at.store(state.weights[r], w);
      at.store(state.gradients[r], at.zero());
      approach(state.averages[r], rate.average, w);
    });
  }
};

// Ends a step: counts it, updates the weights and their average, and clears the gradients.
struct Adam {
  Rows rows;
  Step* step;
  float average_decay;
  AdamState state;

  template <class Device>
  void compose(Device& device) const {
    auto scratch = device.scratch();
    auto* rates = scratch.template take<AdamRates>(1);
    device.run(AdvanceStep{step, average_decay, rates});
    device.run(AdamUpdate{rows, rates, state});
  }
};

}  // namespace hyperclr
