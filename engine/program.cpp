#include "engine/program.h"

#include <algorithm>
#include <cmath>

#include "engine/buffer.h"

namespace hyperclr {
namespace {

bool agree(const std::vector<int32_t>& expected, const std::vector<int32_t>& actual, Precision) {
  return expected == actual;
}

bool agree(const std::vector<float>& expected, const std::vector<float>& actual,
           Precision precision) {
  // Back ends round the softmax weights to bf16 at different scales.
  const float share_of_largest = precision == Precision::bf16 ? 2e-2F : 5e-4F;
  constexpr float kNoise = 1e-7F;
  float largest = 0;
  for (const float value : expected) {
    if (std::isfinite(value)) largest = std::max(largest, std::abs(value));
  }
  return std::ranges::equal(expected, actual, [&](float a, float b) {
    return a == b || std::abs(a - b) <= share_of_largest * largest + kNoise;
  });
}

template <class T>
std::vector<T> read(Device& device, const Stage::Output& output) {
  const Rows rows = output.rows;
  const int32_t count = rows.count != nullptr ? download(device, rows.count, 1)[0] : rows.capacity;
  const auto size = static_cast<size_t>(std::clamp(count, 0, rows.capacity)) * output.width;
  return download(device, static_cast<const T*>(output.data), size);
}

template <class T>
bool check_and_copy(Device& trusted, const Stage::Output& from, Device& tested,
                    const Stage::Output& to, Precision precision) {
  const std::vector<T> expected = read<T>(trusted, from);
  if (from.compared && !agree(expected, read<T>(tested, to), precision)) return false;
  tested.upload(to.data, expected.data(), expected.size() * sizeof(T));
  return true;
}

}  // namespace

void Program::run(const Stage& stage) const {
  device_.in_range(stage.name.c_str(), [&stage] {
    for (const auto& launch : stage.launches) launch();
  });
}

void Program::run() {
  const auto launch_all = [this] {
    for (const Stage& stage : stages_) run(stage);
  };
  if (warm_ && !replay_.run) replay_ = device_.capture(launch_all);
  warm_ ? replay_.run() : launch_all();
  warm_ = replays_;
}

std::optional<std::string> first_difference(const Program& trusted, const Program& tested) {
  for (size_t s = 0; s < trusted.stages().size(); ++s) {
    const Stage& expected = trusted.stages()[s];
    const Stage& actual = tested.stages().at(s);
    trusted.run(expected);
    tested.run(actual);
    for (size_t o = 0; o < expected.outputs.size(); ++o) {
      const auto check =
          expected.outputs[o].integers ? check_and_copy<int32_t> : check_and_copy<float>;
      if (!check(trusted.device(), expected.outputs[o], tested.device(), actual.outputs.at(o),
                 expected.precision)) {
        return expected.name;
      }
    }
  }
  return std::nullopt;
}

}  // namespace hyperclr
