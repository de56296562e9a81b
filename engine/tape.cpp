#include "engine/tape.h"

#include <memory>
#include <utility>

namespace hyperclr {

Tensor Tape::operator[](const Parameter& parameter) {
  const Tensor weights =
      constant({parameter.rows}, {state_.weights + parameter.offset, parameter.width});
  if (training() && parameter.offset >= state_.dense_from) {
    float* gradient = state_.gradients + (parameter.offset - state_.dense_from);
    weights.gradient->memory = std::as_writable_bytes(std::span(gradient, parameter.size()));
  }
  return weights;
}

Tensor Tape::only_result_of(const std::function<Tensor()>& work) {
  Ranges before = std::exchange(held_, {});
  const Tensor result = work();
  for (const auto range : held_) {
    const bool kept = static_cast<void*>(range.data()) == result.value.data;
    kept ? before.push_back(range) : spare_.give(range);
  }
  held_ = std::move(before);
  return result;
}

void Tape::nothing_of(const std::function<void()>& work) {
  only_result_of([&] {
    work();
    return Tensor{};
  });
}

void Tape::reserve(size_t bytes) {
  nothing_of([&] { allocate(bytes); });
}

void Tape::begin(std::string name, Precision precision) {
  program_.begin_stage(std::move(name), precision);
  taken_.clear();
}

void Tape::zero(void* data, size_t bytes) {
  program_.add([&device = program_.device(), data, bytes] { device.zero(data, bytes); });
}

void Tape::on_backward(const Tensor& y, std::function<void(Out)> pass) {
  const Stage& stage = program_.stages().back();
  passes_.push_back({stage.name + " backward", stage.precision, y, std::move(pass), taken_});
}

std::span<std::byte> Tape::allocate(size_t bytes) {
#ifdef HYPERCLR_ADDRESS_SANITIZER
  // Reuse would hide overruns. So each range is a block of its own, which the program keeps.
  const Memory memory = program_.device().memory();
  bytes = greater<size_t>(bytes, 1);
  const std::shared_ptr<void> block(memory.allocate(bytes), memory.release);
  program_.add([block] {});
  return {static_cast<std::byte*>(block.get()), bytes};
#else
  bytes = round_up(greater<size_t>(bytes, 1), Arena::kAlignment);
  const bool reuses = !program_.device().is_gpu() || bytes >= Device::kWorthAFence;
  std::byte* spare = reuses ? spare_.take(bytes) : nullptr;
  if (spare != nullptr && program_.device().is_gpu()) call(&Device::fence);
  const std::span range(spare != nullptr ? spare : memory_.take<std::byte>(bytes), bytes);
  if (!training()) held_.push_back(range);
  return range;
#endif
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
    const auto& [name, precision, y, record, memory] = passes_.back();
    if (y.gradient->memory.empty()) continue;
    begin(name, precision);
    record({y.gradient->data(), y.width()});
    // All that reads this op's memory, forward or backward, has now been recorded.
    spare_.give(y.gradient->memory);
    for (const auto range : memory) spare_.give(range);
    for (const auto range : taken_) spare_.give(range);
  }
}

}  // namespace hyperclr
