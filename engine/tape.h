// Records a network's ops into a program. Each op also leaves its backward pass, so no network has
// one to maintain.
#pragma once

#include <deque>

#include "engine/parameters.h"
#include "engine/program.h"
#include "engine/spare_memory.h"

namespace hyperclr {

class Tape;

// A dense matrix that a recorded op will have written by the time the next one runs.
struct Tensor {
  struct Gradient {
    std::span<std::byte> memory;  // empty until something has contributed to it

    float* data() const { return reinterpret_cast<float*>(memory.data()); }
  };

  Tape* tape = nullptr;
  Rows rows;
  Out value;
  Gradient* gradient = nullptr;

  int32_t width() const { return value.width; }
  size_t capacity() const { return static_cast<size_t>(rows.capacity) * width(); }
  // The same numbers and gradient, cut into other rows.
  Tensor reshaped(Rows new_rows, int32_t new_width) const {
    return {tape, new_rows, {value.data, new_width}, gradient};
  }
};

// One row number for each of `rows`.
struct Indices {
  Rows rows;
  const int32_t* data = nullptr;
};

// Distinct rows of a table that has no dense gradient.
struct NamedRows {
  const int32_t* numbers = nullptr;
  Tensor rows;

  // Once the tape has gone backward.
  In gradient() const { return {rows.gradient->data(), rows.width()}; }
};

class Tape {
 public:
  // What the ops read and update, in device memory. Without gradients the tape is for inference.
  struct State {
    Step* step;
    float* weights;
    float* gradients = nullptr;
    size_t dense_from = 0;  // the weight that `gradients` starts at
  };

  // Activations and gradients come from `arena`, which must outlive the program. They mean nothing
  // between runs, so the next tape on that arena reuses their memory.
  Tape(Program& program, Arena& arena, State state, Precision precision = Precision::fp32)
      : program_(program), memory_(arena), state_(state), precision_(precision) {}

  bool training() const { return state_.gradients != nullptr; }
  // The least that the layers' products may have.
  Precision precision() const { return precision_; }
  Step* step() const { return state_.step; }
  Processes& processes() const { return program_.device().processes(); }

  Tensor operator[](const Parameter& parameter);
  // Wraps memory that the caller keeps.
  Tensor constant(Rows rows, Out value) { return {this, rows, value, &gradients_.emplace_back()}; }

  // Records `work`. On a tape for inference, all the memory that it took but its result's is then
  // reused.
  Tensor only_result_of(const std::function<Tensor()>& work);
  // The same for work that has no result.
  void nothing_of(const std::function<void()>& work);
  // On a tape for inference, takes one range for the next ops to share. Once they are done, it
  // can serve a larger request than ranges of their own could.
  void reserve(size_t bytes);

  // The rest is for those who write ops.

  void begin(std::string name, Precision precision = Precision::fp32);

  template <class Op>
  void run(const Op& op) {
    program_.add([&device = program_.device(), op] { device.run(op); });
  }
  void zero(void* data, size_t bytes);
  void call(std::function<void(Device&)> launch) {
    program_.add([&device = program_.device(), launch = std::move(launch)] { launch(device); });
  }

  // Memory that the current stage uses but does not answer for. Like an output, it is reused after
  // the stage's backward pass, if there is one.
  template <class T>
  T* take(size_t count) {
    return reinterpret_cast<T*>(taken_.emplace_back(allocate(count * sizeof(T))).data());
  }

  // An output of the current stage.
  template <class T>
  Matrix<T> output(Rows rows, int32_t width = 1, bool compared = true) {
    const Matrix<T> matrix{take<T>(static_cast<size_t>(rows.capacity) * width), width};
    answer_for(rows, matrix, compared);
    return matrix;
  }
  template <class T>
  void answer_for(Rows rows, Matrix<T> matrix, bool compared = true) {
    static_assert(std::is_same_v<T, float> || std::has_unique_object_representations_v<T>,
                  "padding would differ between devices");
    const int32_t words = matrix.width * static_cast<int32_t>(sizeof(T) / 4);
    program_.add(Stage::Output{matrix.data, rows, words, !std::is_same_v<T, float>, compared});
  }
  Tensor tensor(Rows rows, int32_t width) { return constant(rows, output<float>(rows, width)); }

  // A number that tells this random op from the others on the tape.
  uint32_t new_site() { return sites_++; }

  // Leaves the current stage's backward pass. It gets y's gradient, and is skipped if y has none.
  void on_backward(const Tensor& y, std::function<void(Out dy)> pass);
  // Where to put a contribution to x's gradient. It must cover all of x.
  Sink sink(const Tensor& x);
  // A parameter's gradient, to add to.
  Out gradient(const Parameter& parameter) { return sink((*this)[parameter]).matrix; }

  // Records the backward passes, newest first. The losses have already started the gradients.
  void backward();

 private:
  using Ranges = std::vector<std::span<std::byte>>;

  struct Pass {
    std::string name;
    Precision precision;
    Tensor y;
    std::function<void(Out)> record;
    Ranges memory;
  };

  std::span<std::byte> allocate(size_t bytes);

  Program& program_;
  Arena::Scope memory_;
  Ranges taken_;  // by the current stage
  Ranges held_;   // by a tape for inference
  SpareMemory spare_;
  State state_;
  Precision precision_;
  std::deque<Tensor::Gradient> gradients_;
  std::vector<Pass> passes_;
  uint32_t sites_ = 0;
};

}  // namespace hyperclr
