// All of a network's weights are one flat array, so that Adam is one pass.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "kernels/common/random.h"

namespace hyperclr {

// A matrix's place in that array.
struct Parameter {
  size_t offset = 0;
  int32_t rows = 0;
  int32_t width = 0;

  size_t size() const { return static_cast<size_t>(rows) * width; }
};

// Gives a weight its first value. `draws` belongs to the weight's row.
using Initializer = std::function<float(Random draws, int32_t row, int32_t column)>;

Initializer normal(float deviation = 0.02F);
Initializer constant(float value);
Initializer identity();

// What the rows of a matrix stand for.
enum class Axis { none, items, users };

class Parameters {
 public:
  // Every parameter starts at a multiple of this, and so does the end of the array.
  static constexpr int32_t kAlignment = 64;

  struct Entry {
    std::string name;
    Parameter parameter;
    Initializer initializer;
    Axis axis;
  };

  Parameter add(std::string name, int32_t rows, int32_t width, Initializer initializer,
                Axis axis = Axis::none);

  const std::vector<Entry>& entries() const { return entries_; }
  size_t size() const { return size_; }
  // A parameter's values depend on the seed and its name, not on which others exist.
  std::vector<float> initial_values(uint64_t seed) const;

 private:
  std::vector<Entry> entries_;
  size_t size_ = 0;
};

}  // namespace hyperclr
