// Scores a model on held-out events.
#pragma once

#include <array>

#include "kernels/device.h"
#include "model/data/split.h"
#include "model/model.h"

namespace hyperclr {

// Means over users, from the rank of each one's target.
class Metrics {
 public:
  static constexpr std::array kCutoffs{1, 5, 10, 20};

  // Rank::kMiss earns nothing.
  void add(int32_t rank);

  int64_t users() const { return users_; }
  double hr(int32_t k) const;
  double ndcg(int32_t k) const;
  double mrr() const;

 private:
  template <class Gain>
  double mean(int32_t k, Gain gain) const;

  int64_t users_ = 0;
  std::array<int64_t, kCutoffs.back()> users_at_rank_{};
  double reciprocal_ranks_ = 0;
};

struct Evaluation {
  Metrics full;     // against the whole catalogue
  Metrics sampled;  // against 99 items that the user never touched
  // `full` again, in two parts: by whether the target was already in the history.
  Metrics new_targets;
  Metrics repeated_targets;
};

Evaluation evaluate(Device& device, const Model& model, const Log& log,
                    std::span<const Query> queries);

// Full NDCG@10 alone: the figure by which everything is chosen.
double quality(Device& device, const Model& model, const Histories& log,
               std::span<const Query> queries);

// Draws distinct items that a user never touched, uniformly. The draw follows from the user's id,
// not from a run's seed, so every model meets the same negatives.
class NegativeSampler {
 public:
  explicit NegativeSampler(const Log& log) : log_(log), excluded_(log.item_ids.size()) {}

  void operator()(int32_t user, std::span<int32_t> slots);

 private:
  const Log& log_;
  std::vector<bool> excluded_;
};

}  // namespace hyperclr
