#include "engine/tape.h"

namespace hyperclr {

Tensor Tape::operator[](const Parameter& parameter) {
  const Tensor weights =
      constant({parameter.rows}, {state_.weights + parameter.offset, parameter.width});
  if (training()) weights.gradient->data = state_.gradients + parameter.offset;
  return weights;
}

void Tape::zero(void* data, size_t bytes) {
  program_.add([&device = program_.device(), data, bytes] { device.zero(data, bytes); });
}

void Tape::on_backward(const Tensor& y, std::function<void(Out)> pass) {
  passes_.push_back({program_.stages().back().name + " backward", y, std::move(pass)});
}

float* Tape::reuse_or_take(size_t count) {
  const auto smallest = spent_.lower_bound(count);
  return smallest == spent_.end() ? take<float>(count) : spent_.extract(smallest).mapped();
}

Sink Tape::sink(const Tensor& x) {
  float*& data = x.gradient->data;
  const bool add = data != nullptr;
  if (!add) data = reuse_or_take(x.capacity());
  const Out gradient{data, x.width()};
  answer_for(x.rows, gradient);
  return {gradient, add};
}

void Tape::release(Out output, Rows rows) {
  spent_.emplace(static_cast<size_t>(rows.capacity) * output.width, output.data);
}

void Tape::backward() {
  for (; !passes_.empty(); passes_.pop_back()) {
    const auto& [name, y, record] = passes_.back();
    if (y.gradient->data == nullptr) continue;
    begin(name);
    record({y.gradient->data, y.width()});
    // All that reads y, forward or backward, has now been recorded.
    release({y.gradient->data, y.width()}, y.rows);
    release(y.value, y.rows);
  }
}

}  // namespace hyperclr
