// Checksums show that a run's files belong together, but anyone can write those. The kernels trust
// every size and index, so these are checked as a run loads. Each check throws what is wrong.
#pragma once

#include "model/train/trainer.h"

namespace hyperclr {

void check_user_ids(std::span<const std::string> ids);
void check_histories(const Log& log);
void check_split(const SplitRecord& split, const Histories& histories);
void check_model(const Model& model, const Log& log);
void check_counts(const Counts& counts, int32_t items);
void check_ranker(const Ranker& ranker, const std::string& name);
void check_nights(std::span<const double> sums);
void check_state(const TrainingState& state);

}  // namespace hyperclr
