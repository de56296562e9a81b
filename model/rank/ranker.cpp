#include "model/rank/ranker.h"

#include "model/networks/layers.h"

namespace hyperclr {
namespace {

constexpr int32_t kWide = 64;
constexpr int32_t kNarrow = 32;

}  // namespace

void Ranker::standardize(const Signals& signals, float* input) const {
  const auto numbers = signals.numbers();
  for (int32_t k = 0; k < Signals::kCount; ++k) {
    input[k] = std::min(std::max((numbers[k] - centres[k]) * scales[k], -kFarthest), kFarthest);
  }
}

// The last layer starts at 0, so that learning starts from the candidates' starts.
RankerNetwork::RankerNetwork()
    : first_(add_linear(parameters_, "first", Signals::kCount, kWide, normal(0.05F))),
      second_(add_linear(parameters_, "second", kWide, kNarrow, normal(0.15F))),
      last_(add_linear(parameters_, "last", kNarrow, kOutputs, constant(0))) {}

Tensor RankerNetwork::operator()(const Tensor& inputs) const {
  const Tensor hidden = linear(inputs, first_, Activation::kGelu);
  return linear(linear(hidden, second_, Activation::kGelu), last_);
}

DeviceRanker::DeviceRanker(Device& device, const Ranker& ranker, int32_t capacity)
    : weights_(device, ranker.weights),
      inputs_(device, size_t{Signals::kCount} * capacity),
      count_(device, 1),
      activations_(device.memory()),
      program_(device) {
  Tape tape(program_, activations_, {nullptr, weights_.data()});
  const Rows rows{capacity, count_.data()};
  outputs_ = RankerNetwork()(tape.constant(rows, {inputs_.data(), Signals::kCount})).value;
}

std::span<const float> DeviceRanker::corrections(std::span<const float> inputs) {
  const auto count = static_cast<int32_t>(inputs.size() / Signals::kCount);
  if (count == 0) return {};
  inputs_.write(inputs);
  count_.write({&count, 1});
  program_.run();
  corrections_.resize(size_t{RankerNetwork::kOutputs} * count);
  program_.device().download(corrections_.data(), outputs_.data,
                             corrections_.size() * sizeof(float));
  for (size_t row = 0; std::cmp_less(row, count); ++row) {
    corrections_[row] = corrections_[row * RankerNetwork::kOutputs];
  }
  return std::span(corrections_).first(count);
}

}  // namespace hyperclr
