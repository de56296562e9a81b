// A step is recorded once and then replayed. That works because ops read everything that changes,
// counts and random streams included, from device memory.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "kernels/device.h"

namespace hyperclr {

// The ops of one operation of the model, forward or backward.
struct Stage {
  // A dense array of 4-byte numbers that the stage writes.
  struct Output {
    void* data;
    Rows rows;
    int32_t width;
    bool integers;
    bool compared = true;  // not if rounding alone can change it by much
  };

  std::string name;
  Precision precision;
  std::vector<std::function<void()>> launches;
  std::vector<Output> outputs;
};

class Program {
 public:
  // Without `replay`, every run launches each op, so that a profiler sees their ranges.
  explicit Program(Device& device, bool replay = true) : device_(device), replays_(replay) {}

  Device& device() const { return device_; }
  const std::vector<Stage>& stages() const { return stages_; }

  void begin_stage(std::string name, Precision precision) {
    stages_.push_back({std::move(name), precision});
  }
  void add(std::function<void()> launch) { stages_.back().launches.push_back(std::move(launch)); }
  void add(Stage::Output output) { stages_.back().outputs.push_back(output); }

  // The first run launches each op and sizes the device's scratch memory. A GPU captures the
  // second as one CUDA graph, and replays that from then on. Nothing more is allocated.
  void run();
  void run(const Stage& stage) const;
  // Once it has been replayed.
  GraphShape graph_shape() const { return replay_.shape; }

 private:
  Device& device_;
  std::vector<Stage> stages_;
  bool replays_;
  bool warm_ = false;
  Replay replay_;
};

// Runs two recordings of one program in step, and returns the name of the first stage whose
// outputs differ by more than rounding. After each stage `tested` takes on the outputs of
// `trusted`, so that no stage is blamed for the drift of those before it.
std::optional<std::string> first_difference(const Program& trusted, const Program& tested);

}  // namespace hyperclr
