// One run of one case on one device: its data, its buffers and its checks.
#pragma once

#include <source_location>

#include "kernels/device.h"
#include "tests/reference/dense.h"

namespace hyperclr::op_tests {

using reference::Dense;
using reference::Integers;
using reference::Lists;

// How buffers are laid out. Every case runs under each of kSetups.
struct Setup {
  const char* name;
  int spare_rows;  // capacity less count
  int gap;         // a tensor's stride less its width
  bool add;        // what Sinks do
};

// 70 spare rows leave whole tiles with nothing to do.
inline constexpr Setup kSetups[] = {
    {"dense and full", 0, 0, false},
    {"with spare rows", 70, 4, false},
    {"with spare rows, adding", 3, 8, true},
};

// Floats on the device. As a Dense it is what they were at the start, so one name serves both the
// op and the reference.
struct Tensor : Dense {
  Out matrix;
  bool add = false;

  operator In() const { return matrix; }
  operator Out() const { return matrix; }
  operator Sink() const { return {matrix, add}; }
  float* data() const { return matrix.data; }
};

// Anything else on the device, with no gaps between rows.
template <class T>
struct List {
  T* data;
  int rows;
  int width;

  operator T*() const { return data; }
  operator Matrix<T>() const { return {data, width}; }
  operator Matrix<const T>() const { return {data, width}; }
};

struct Gradient {
  Tensor& of;
  const Tensor& is;
};

// Each buffer is an allocation of its own. Its spare rows, its gaps and a guard after it hold a
// poison that is NaN as a float and far out of range as an index, and must hold it still at the
// end.
class Trial {
 public:
  using Where = std::source_location;
  using Words = std::vector<uint32_t>;

  // Finite differences take most of the time, so a run that only compares bits turns them off.
  Trial(Device& device, Setup setup, bool differentiate = true);
  ~Trial();
  Trial(const Trial&) = delete;
  Trial& operator=(const Trial&) = delete;

  template <class Op>
  void run(const Op& op) {
    device_.run(op);
  }

  // The same on every device.
  Dense random(int rows, int width, double bound = 1);
  int below(int bound);
  Integers indices(int count, int bound);

  int capacity(int count) const { return count + setup_.spare_rows; }
  Rows rows(int count);

  Tensor input(const Dense& values);
  Tensor input(int rows, int width, double bound = 1) { return input(random(rows, width, bound)); }
  Tensor output(int rows, int width);
  // An output or a total, as the setup says.
  Tensor sink(int rows, int width);
  // Holds numbers already, which the op must add to. It has no gaps.
  Tensor total(int rows, int width);
  void overwrite(Tensor& tensor, const Dense& values);
  // For the ops whose contract lets them write past the count.
  void give_up_spare_rows(const Tensor& tensor);

  template <class T>
  List<T> blank(int rows, int width = 1) {
    const int words = width * static_cast<int>(sizeof(T)) / 4;
    return {static_cast<T*>(allocate(rows, words, words)), rows, width};
  }
  template <class T>
  List<T> list(const std::vector<T>& values, int width = 1) {
    const List<T> copy = blank<T>(static_cast<int>(values.size()) / width, width);
    device_.upload(copy.data, values.data(), values.size() * sizeof(T));
    return copy;
  }
  template <class T>
  List<T> one(const T& value) {
    return list(std::vector{value});
  }

  Dense read(const Tensor& tensor);
  // `As` may be a part of T, such as int for a struct of them.
  template <class As, class T>
  std::vector<As> read(List<T> list) {
    std::vector<As> values(sizeof(T) * list.rows * list.width / sizeof(As));
    device_.download(values.data(), list.data, values.size() * sizeof(As));
    return values;
  }

  // The share by which a result may differ, of its own size plus that of a typical result.
  double tolerance = 5e-6;

  // What the op wrote or, if the tensor adds, what it added.
  void expect(const Tensor& tensor, const Dense& wanted, Where where = Where::current());
  void expect(const Integers& found, const Integers& wanted, Where where = Where::current());
  template <class T>
  void expect(List<T> list, const Integers& wanted, Where where = Where::current()) {
    expect(read<int>(list), wanted, where);
  }
  // The gradients of Σ dy ⊙ formula(), against central differences along random directions.
  void expect_gradients(const std::function<Dense()>& formula, const Dense& dy,
                        std::initializer_list<Gradient> gradients, Where where = Where::current());
  static void require(bool holds, const std::string& claim, Where where = Where::current());

  // Checks the poison, and returns the bits of all the buffers.
  Words finish();

 private:
  // Sizes are in words.
  struct Buffer {
    void* data;
    int rows;  // that an op may write
    int width;
    int stride;
    size_t size;
  };

  void* allocate(int rows, int width, int stride);
  Tensor tensor(int rows, int width, int gap);
  Dense change_in(const Tensor& tensor);

  Device& device_;
  Setup setup_;
  bool differentiate_;
  Random random_{1, Draw::synth};
  uint32_t draws_ = 0;
  std::vector<Buffer> buffers_;
};

}  // namespace hyperclr::op_tests
