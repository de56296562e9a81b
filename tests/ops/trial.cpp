// A trial's data and buffers. Its checks are in checks.cpp.
#include "tests/ops/trial.h"

namespace hyperclr::op_tests {
namespace {

// A signalling NaN, whose bits change even if an op only adds to it.
constexpr uint32_t kPoison = 0x7fa5a5a5;
constexpr size_t kGuardWords = 256;
constexpr size_t kScratchWords = 1 << 18;

void poison(Device& device, void* data, size_t words) {
  device.upload(data, Trial::Words(words, kPoison).data(), words * sizeof(uint32_t));
}

}  // namespace

Trial::Trial(Device& device, Setup setup, bool differentiate)
    : device_(device), setup_(setup), differentiate_(differentiate) {
  // Or an op could find in its working memory the right answer, left by the trial before.
  auto scratch = device.scratch();
  poison(device, scratch.take<uint32_t>(kScratchWords), kScratchWords);
}

Trial::~Trial() {
  for (const Buffer& buffer : buffers_) device_.memory().release(buffer.data);
}

Dense Trial::random(int rows, int width, double bound) {
  return reference::tabulate(rows, width, [&](int, int) {
    return static_cast<float>(bound * (2 * random_.uniform(draws_++) - 1));
  });
}

int Trial::below(int bound) { return static_cast<int>(random_.below(bound, draws_++)); }

Integers Trial::indices(int count, int bound) {
  Integers drawn(count);
  for (int& index : drawn) index = below(bound);
  return drawn;
}

Rows Trial::rows(int count) {
  return setup_.spare_rows == 0 ? Rows{count} : Rows{capacity(count), one(count)};
}

void* Trial::allocate(int rows, int width, int stride) {
  const size_t size = static_cast<size_t>(capacity(rows)) * stride + kGuardWords;
  void* data = device_.memory().allocate(size * sizeof(uint32_t));
  buffers_.push_back({data, rows, width, stride, size});
  poison(device_, data, size);
  return data;
}

Tensor Trial::tensor(int rows, int width, int gap) {
  auto* data = static_cast<float*>(allocate(rows, width, width + gap));
  return {Dense(rows, width), {data, width, width + gap}};
}

Tensor Trial::output(int rows, int width) { return tensor(rows, width, setup_.gap); }

Tensor Trial::input(const Dense& values) {
  Tensor filled = output(values.rows, values.width);
  overwrite(filled, values);
  return filled;
}

Tensor Trial::sink(int rows, int width) {
  Tensor result = setup_.add ? input(rows, width, 0.1) : output(rows, width);
  result.add = setup_.add;
  return result;
}

Tensor Trial::total(int rows, int width) {
  Tensor result = tensor(rows, width, 0);
  overwrite(result, random(rows, width, 0.1));
  result.add = true;
  return result;
}

void Trial::overwrite(Tensor& tensor, const Dense& values) {
  const size_t stride = tensor.matrix.stride;
  std::vector<float> image(tensor.rows * stride);
  device_.download(image.data(), tensor.data(), image.size() * sizeof(float));
  for (int r = 0; r < tensor.rows; ++r) {
    for (int c = 0; c < tensor.width; ++c) {
      tensor[r][c] = image[r * stride + c] = static_cast<float>(values[r][c]);
    }
  }
  device_.upload(tensor.data(), image.data(), image.size() * sizeof(float));
}

void Trial::give_up_spare_rows(const Tensor& tensor) {
  for (Buffer& buffer : buffers_) {
    if (buffer.data == tensor.data()) buffer.rows = capacity(tensor.rows);
  }
}

Dense Trial::read(const Tensor& tensor) {
  const int stride = tensor.matrix.stride;
  const auto image = read<float>(List<float>{tensor.data(), tensor.rows, stride});
  return reference::tabulate(tensor.rows, tensor.width,
                             [&](int r, int c) { return image[r * stride + c]; });
}

Trial::Words Trial::finish() {
  Words all;
  for (const Buffer& buffer : buffers_) {
    Words words(buffer.size);
    device_.download(words.data(), buffer.data, words.size() * sizeof(uint32_t));
    for (int i = 0; i < static_cast<int>(words.size()); ++i) {
      if (words[i] == kPoison) continue;
      if (i < buffer.rows * buffer.stride && i % buffer.stride < buffer.width) continue;
      require(false, "nothing is written outside buffer " +
                         std::to_string(&buffer - buffers_.data()) + ", as word " +
                         std::to_string(i) + " was");
      break;
    }
    all.insert(all.end(), words.begin(), words.end());
  }
  return all;
}

}  // namespace hyperclr::op_tests
