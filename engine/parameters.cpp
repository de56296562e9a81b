#include "engine/parameters.h"

#include <cmath>
#include <numbers>

namespace hyperclr {

Initializer normal(float deviation) {
  return [deviation](Random draws, int32_t, int32_t column) {  // Box-Muller
    const double radius = std::sqrt(-2 * std::log(1. - draws.uniform(2 * column)));
    const double angle = 2 * std::numbers::pi * draws.uniform(2 * column + 1);
    return static_cast<float>(deviation * radius * std::cos(angle));
  };
}

Initializer constant(float value) {
  return [value](Random, int32_t, int32_t) { return value; };
}

Initializer identity() {
  return [](Random, int32_t row, int32_t column) { return row == column ? 1.F : 0.F; };
}

Parameter Parameters::add(std::string name, int32_t rows, int32_t width, Initializer initializer,
                          Axis axis) {
  const Parameter parameter{size_, rows, width};
  size_ += round_up<size_t>(parameter.size(), kAlignment);
  entries_.push_back({std::move(name), parameter, std::move(initializer), axis});
  return parameter;
}

std::vector<float> Parameters::initial_values(uint64_t seed) const {
  std::vector<float> values(size_);
  for (const auto& [name, parameter, initializer, axis] : entries_) {
    const Random draws = Random(seed, Draw::weights).with_text(name);
    float* value = values.data() + parameter.offset;
    for (int32_t row = 0; row < parameter.rows; ++row) {
      for (int32_t column = 0; column < parameter.width; ++column) {
        *value++ = initializer(draws.with(row), row, column);
      }
    }
  }
  return values;
}

}  // namespace hyperclr
