#pragma once

#include "model/evaluate/evaluation.h"
#include "model/train/training.h"

namespace hyperclr {

// Resumable training on some events, from where the run's state stands. Its models have no ranker.
class Fit {
 public:
  // Starts from `weights`, or if there are none, from the seed. See Lessons for `learned`.
  Fit(Training& run, const Histories& events, std::span<const float> weights,
      std::vector<int32_t> learned = {});

  // Trains against validation, and returns the best epoch's model. The state keeps its weights.
  Model validated();
  // The model of weights that an earlier call found, which ends the training.
  Model model_with(std::vector<float>& weights);
  // The network of the last model, where a GPU still holds it. It must not outlive this.
  std::shared_ptr<const DeviceNetwork> on_device() { return learner_.on_device().network; }
  // Trains for so many passes with no validation, and returns the last one's model.
  Model continued(int32_t passes, std::string_view stage);

 private:
  void train_and_validate();
  double finish_epoch(int32_t epochs_left);
  double validate(std::span<const Query> targets);
  bool is_near_best(const EpochReport& epoch) const;
  int32_t last_epoch() const;

  Training& run_;
  TrainingState& state_;
  Learner learner_;
  std::optional<Validator> validator_;
};

}  // namespace hyperclr
