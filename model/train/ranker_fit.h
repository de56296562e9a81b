// Teaches a ranker, on one process.
#pragma once

#include "engine/optimizer.h"
#include "model/train/ranker_examples.h"

namespace hyperclr {

// Lists of any sets of examples.
struct ExampleRef {
  const Examples* set;
  Examples::List list;
};
std::vector<ExampleRef> lists_of(std::span<const Examples> sets);

// A ranker in training on one device.
class RankerLearner {
 public:
  static constexpr int32_t kListsAStep = 16;

  // Without weights, the ranker starts from the seed.
  RankerLearner(Device& device, const Ranker& start, int32_t seed, float rate, float average_decay,
                Precision precision = Precision::fp32);

  void load(std::span<const ExampleRef> batch);
  void learn(std::span<const ExampleRef> lists, const Poll& poll);
  // Of the averaged weights.
  double loss(std::span<const ExampleRef> lists);
  std::vector<float> weights() const { return optimizer_.averages().read(); }
  const Program& step_program() const { return step_; }

 private:
  const Ranker& scaling_;
  Optimizer optimizer_;
  Buffer<float> inputs_;
  Buffer<float> numbers_;   // the lists' weights, and then the candidates' starts and gains
  Buffer<int32_t> layout_;  // the number of lists and of candidates, and then the lists' offsets
  Buffer<Step> trial_step_;
  Buffer<float> unread_gradients_;
  Arena activations_;
  Program step_;
  Program trial_;
  std::vector<float> staged_inputs_;
  std::vector<float> staged_numbers_;
};

// With its scaling from these lists, and no weights yet.
Ranker scaled_for(std::span<const ExampleRef> lists);

// Some users' lists are held out, to find when to stop. The result has no weights unless it does
// better on them than the candidates' starts.
Ranker fit_ranker(Device& device, std::span<const Examples> sets, int32_t seed, const Poll& poll);

// The same ranker after one gentle pass over further examples.
Ranker update_ranker(Device& device, Ranker ranker, std::span<const Examples> sets, int32_t seed,
                     const Poll& poll);

// Each user's NDCG@10 with one ranker, less that with the other.
Sums lead_of(Device& device, const Ranker& one, const Ranker& other,
             std::span<const Examples> sets);

}  // namespace hyperclr
