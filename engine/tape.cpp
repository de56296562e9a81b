#include "engine/tape.h"

namespace hyperclr {

Tensor Tape::operator[](const Parameter& parameter) {
  const Tensor weights =
      constant({parameter.rows}, {state_.weights + parameter.offset, parameter.width});
  if (training()) {
    weights.gradient->memory =
        std::as_writable_bytes(std::span(state_.gradients + parameter.offset, parameter.size()));
  }
  return weights;
}

void Tape::begin(std::string name, Precision precision) {
  program_.begin_stage(std::move(name), precision);
  taken_.clear();
}

void Tape::zero(void* data, size_t bytes) {
  program_.add([&device = program_.device(), data, bytes] { device.zero(data, bytes); });
}

void Tape::on_backward(const Tensor& y, std::function<void(Out)> pass) {
  passes_.push_back({program_.stages().back().name + " backward", y, std::move(pass), taken_});
}

std::span<std::byte> Tape::allocate(size_t bytes) {
  bytes = round_up(greater<size_t>(bytes, 1), Arena::kAlignment);
  std::byte* spare = spare_.take(bytes);
  return {spare != nullptr ? spare : memory_.take<std::byte>(bytes), bytes};
}

Sink Tape::sink(const Tensor& x) {
  const bool add = !x.gradient->memory.empty();
  if (!add) x.gradient->memory = allocate(x.capacity() * sizeof(float));
  const Out gradient{x.gradient->data(), x.width()};
  answer_for(x.rows, gradient);
  return {gradient, add};
}

void Tape::backward() {
  for (; !passes_.empty(); passes_.pop_back()) {
    const auto& [name, y, record, memory] = passes_.back();
    if (y.gradient->memory.empty()) continue;
    begin(name);
    record({y.gradient->data(), y.width()});
    // All that reads this op's memory, forward or backward, has now been recorded.
    spare_.give(y.gradient->memory);
    for (const auto range : memory) spare_.give(range);
    for (const auto range : taken_) spare_.give(range);
  }
}

}  // namespace hyperclr
