// The one path from histories to scores, for evaluation and for recommending.
#pragma once

#include "engine/ops/ranking.h"
#include "model/model.h"
#include "model/networks/network.h"

namespace hyperclr {

class Scorer {
 public:
  static constexpr int32_t kNegatives = 99;

  // Fills the slots with a user's sampled negatives, and any left over with -1.
  using DrawNegatives = std::function<void(int32_t user, std::span<int32_t> slots)>;
  // Gets a query's number and its score for each item. Filtered items score kImpossible.
  using Visit = std::function<void(size_t query, std::span<const float> scores)>;

  // Whether the log holds an event at the end of each query.
  enum class Targets { held_out, none };

  Scorer(Device& device, const Model& model, const Histories& log, std::span<const Query> queries,
         Targets targets);

  // The rank of each held-out target. Without negatives, the sampled ranks mean nothing.
  std::vector<Rank> rank_targets(const DrawNegatives& draw = {});
  void for_each_query(const Visit& visit);

  // Ready for the first batch, until either of the above is called.
  const Program& program() const { return program_; }

 private:
  template <class Body>
  void for_each_batch(Body body);

  int32_t items_;
  std::vector<Window> windows_;
  BatchLimits limits_;
  DeviceLog log_;
  DeviceSparse prior_;
  Catalogue catalogue_;
  Buffer<float> weights_;
  std::vector<Buffer<float>> tables_;
  Buffer<int32_t> negatives_;
  Arena activations_;
  Program program_;
  In scores_;
  const Rank* ranks_ = nullptr;
};

}  // namespace hyperclr
