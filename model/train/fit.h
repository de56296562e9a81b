#pragma once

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

  // Trains for so many epochs with no validation, and returns the last one's model.
  Model continued(int32_t epochs);

 private:
  double finish_epoch(int32_t epochs_left);
  double validate(std::span<const Query> targets);
  bool is_near_best(const EpochReport& epoch) const;
  int32_t last_epoch() const;

  Training& run_;
  TrainingState& state_;
  Learner learner_;
};

}  // namespace hyperclr
