// A conditional logit: from a list of options, x is chosen with odds exp(weights · signals of x).
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

namespace hyperclr {

class Choices {
 public:
  explicit Choices(int32_t signals, int threads = 1) : signals_(signals), threads_(threads) {}

  // `options` has a row of signals for each option.
  void add(std::span<const float> options, int32_t chosen);
  int32_t size() const { return static_cast<int32_t>(lists_.size()); }

  // Maximises the log-likelihood of the choices, less
  //   caution / 2 × Σ_k (variance of signal k within lists) × (weights_k - start_k)².
  // A signal that never varies keeps its start. `between_steps` may throw to cancel.
  std::vector<float> fit(
      const std::vector<float>& start, double caution,
      const std::function<void()>& between_steps = [] {}) const;

 private:
  struct Slopes;

  Slopes slopes_of(std::span<const std::vector<float>> lists, const std::vector<double>& weights,
                   bool with_curvature) const;
  Slopes slopes_at(const std::vector<double>& weights, bool with_curvature) const;

  int32_t signals_;
  int threads_;  // their number changes no bit
  // The signals of each option less those of the chosen one. Only differences count.
  std::vector<std::vector<float>> lists_;
};

}  // namespace hyperclr
