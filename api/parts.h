// What a TrainedModel holds.
#pragma once

#include <atomic>
#include <mutex>
#include <set>

#include "include/hyperclr/model.h"
#include "model/recommend/recommender.h"

namespace hyperclr {

struct TrainedModel::Parts {
  // `before` is the model that this one replaces, if any.
  Parts(std::filesystem::path from, LoadOptions given, const Note& note,
        const Parts* before = nullptr);

  const Run& run() const { return recommender->run(); }
  // Throws if they are in the folder alone, and another run has taken it.
  RunFiles reports() const;
  // A GPU serves one call at a time.
  std::unique_lock<std::mutex> take_turn() const;

  std::filesystem::path path;  // as it was given
  std::filesystem::path folder;
  LoadOptions options;
  std::set<std::filesystem::path> empty_files;  // of the options' two, those that had no bytes
  std::vector<std::string> unknown_candidates;
  std::optional<RunFiles> kept_reports;
  mutable std::mutex gpu;
  std::atomic<bool> on_gpu = false;
  std::unique_ptr<const Recommender> recommender;
};

}  // namespace hyperclr
