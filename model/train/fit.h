#pragma once

#include "model/evaluate/evaluation.h"
#include "model/train/training.h"

namespace hyperclr {

// Resumable training on some events, from where the run's state stands. Its models have an empty
// prior and no blend.
class Fit {
 public:
  Fit(Training& run, const Histories& events);

  // Trains against validation, and returns the best epoch's model. The state keeps its weights.
  Model validated();
  Model best_model();
  // That model, where a GPU still holds it. It must not outlive this.
  DeviceModel on_device() { return learner_.on_device(); }

  // Trains for so many epochs with no validation, and returns the last one's model.
  Model continued(int32_t epochs);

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
