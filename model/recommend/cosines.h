// How alike items are, by their vectors.
#pragma once

#include <memory>
#include <mutex>

#include "engine/ops/ranking.h"
#include "model/rank/model.h"

namespace hyperclr {

// It works on the calling thread, in fp32 whatever the model's precision. The first call packs a
// copy of the vectors at unit length.
class Cosines {
 public:
  explicit Cosines(const Model::Table& vectors) : vectors_(vectors) {}

  // Of every row with this one.
  std::vector<float> with(int32_t row) const;

 private:
  const Model::Table& vectors_;
  mutable std::once_flag packed_;
  mutable std::unique_ptr<PackedItems> unit_vectors_;
};

}  // namespace hyperclr
