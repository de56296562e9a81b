// What a TrainedModel holds.
#pragma once

#include <atomic>
#include <mutex>

#include "include/hyperclr/model.h"
#include "model/recommend/recommender.h"

namespace hyperclr {

struct TrainedModel::Parts {
  Parts(const std::filesystem::path& from, const LoadOptions& options, const Note& note);

  // Throws if they are in the folder alone, and another run has taken it.
  RunFiles reports() const;
  // A GPU serves one call at a time.
  std::unique_lock<std::mutex> take_turn() const;

  std::filesystem::path folder;
  Hardware hardware;
  Run run;  // the recommender has its log, model and titles
  std::optional<RunFiles> kept_reports;
  mutable std::mutex gpu;
  std::atomic<bool> on_gpu = false;
  std::unique_ptr<const Recommender> recommender;
};

}  // namespace hyperclr
