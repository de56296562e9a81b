// The contents of metrics.json and epochs.jsonl.
#pragma once

#include <string>

#include "model/data/dataset.h"
#include "model/train/trainer.h"

namespace hyperclr {

// What only the caller of train() knows.
struct RunFacts {
  bool on_gpu;
  std::string hardware;
  double load_seconds;
  double total_seconds;
};

std::string encode_metrics(const Dataset& data, const Outcome& outcome,
                           const Outcome::Scores& scores, const RunFacts& facts);
std::string encode_epochs(const Outcome& outcome);
std::vector<EpochReport> decode_epochs(const std::string& text);

}  // namespace hyperclr
