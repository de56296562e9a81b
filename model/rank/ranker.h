// The learned last stage: a small network that corrects a candidate's start from its signals.
#pragma once

#include "engine/buffer.h"
#include "engine/ops/dense.h"
#include "model/rank/signals.h"

namespace hyperclr {

// Its input is (signal - centre) × scale, within ±kFarthest.
struct Ranker {
  static constexpr float kFarthest = 8;

  std::vector<float> weights;  // none if it has learned nothing, which leaves the starts
  std::vector<float> centres;
  std::vector<float> scales;
  int64_t lessons = 0;  // how many lists it has learned from

  bool is_trained() const { return !weights.empty(); }
  void standardize(const Signals& signals, float* input) const;
};

class RankerNetwork {
 public:
  // Only the first is used. A row op needs so many.
  static constexpr int32_t kOutputs = 8;

  RankerNetwork();

  const Parameters& parameters() const { return parameters_; }
  Tensor operator()(const Tensor& inputs) const;

 private:
  Parameters parameters_;
  Linear first_;
  Linear second_;
  Linear last_;
};

// Is recorded once, for up to `capacity` candidates at a time.
class DeviceRanker {
 public:
  DeviceRanker(Device& device, const Ranker& ranker, int32_t capacity);

  // The correction of each row of standardised inputs. It lasts until the next call.
  std::span<const float> corrections(std::span<const float> inputs);

 private:
  Mirror<float> weights_;
  Buffer<float> inputs_;
  Buffer<int32_t> count_;
  Arena activations_;
  Program program_;
  In outputs_;
  std::vector<float> corrections_;
};

}  // namespace hyperclr
