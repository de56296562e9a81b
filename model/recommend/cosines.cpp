#include "model/recommend/cosines.h"

namespace hyperclr {

std::vector<float> Cosines::with(int32_t row) const {
  thread_local const std::unique_ptr<Device> cpu = open_cpu(1);
  const int32_t width = vectors_.width;
  const auto at_unit_length = [&](int32_t first, int32_t rows) {
    std::vector<float> unit(static_cast<size_t>(rows) * width);
    cpu->run(Normalize{
        {rows}, In{vectors_.values.data(), width}.from_row(first), 1, {unit.data(), width}});
    return unit;
  };
  std::call_once(packed_, [&] {
    const std::vector<float> all = at_unit_length(0, vectors_.rows());
    unit_vectors_ = std::make_unique<PackedItems>(*cpu, vectors_.rows(), In{all.data(), width},
                                                  Precision::fp32);
  });
  const std::vector<float> own = at_unit_length(row, 1);
  const int32_t padded = round_up(vectors_.rows(), PackedCandidates::kRowUnit);
  std::vector<float> cosines(padded);
  cpu->run(
      ScoreCandidates{{1}, {own.data(), width}, unit_vectors_->packed(), {cosines.data(), padded}});
  cosines.resize(vectors_.rows());
  return cosines;
}

}  // namespace hyperclr
