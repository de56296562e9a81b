// The first stage of ranking: the network gives every item a chance, on the device.
#pragma once

#include "model/rank/device_model.h"
#include "model/rank/item_set.h"

namespace hyperclr {

// The items whose scores are wanted, row by row.
struct WantedItems {
  std::vector<LookUpScores::Run> runs;
  std::vector<int32_t> items;

  // The items added since the last call are the next row's. The first `ranked` get their ranks.
  void end_row(size_t ranked) {
    const int32_t begin = runs.empty() ? 0 : runs.back().end;
    runs.push_back(
        {begin, begin + static_cast<int32_t>(ranked), static_cast<int32_t>(items.size())});
  }
  void clear() {
    runs.clear();
    items.clear();
  }
};

// Is recorded once, and then scores any histories that it has room for. A history's scores do not
// depend on the others in its batch.
class Scorer {
 public:
  struct Task {
    bool filter_seen;
    int32_t listed = 0;        // best items for each history
    int64_t wanted = 0;        // the most WantedItems of one batch
    bool for_choices = false;  // then the layers may be as imprecise as in training
  };

  // Of one batch.
  struct Scores {
    std::vector<float> peaks;             // each row's greatest chance
    std::vector<SelectBest::Entry> best;  // `listed` for each row
    std::vector<LookUpScores::Found> found;
  };

  // The size of a batch.
  static BatchLimits limits_for(const Device& device, const Model& model, size_t queries);

  // `device` is the model's, or another that shares its memory.
  Scorer(Device& device, DeviceModel model, LogRoom room, Task task);

  // Replaces the queries, and the log that they point into. Returns the first query of each batch,
  // and then their number.
  std::vector<int32_t> load(const Histories& log, std::span<const Query> queries);
  void rewind() { log_.go_to_batch(0); }
  // From now on, all other items score kImpossible. Null allows all.
  void allow(const ItemSet* items);

  // Scores the next batch, which has a run of `wanted` for each row. Throws NotFinite.
  const Scores& run(const WantedItems& wanted);
  // All but the running, for those who run program() themselves.
  void want(const WantedItems& wanted);
  const Program& program() const { return program_; }

 private:
  DeviceModel model_;
  DeviceLog log_;
  ItemSet allowed_;
  bool allows_all_ = true;
  Buffer<uint32_t> allowed_words_;
  Buffer<LookUpScores::Run> runs_;
  Buffer<int32_t> wanted_;
  Buffer<int32_t> wanted_count_;
  Buffer<LookUpScores::Found> found_;
  Arena activations_;
  Program program_;
  const float* peaks_ = nullptr;
  Matrix<const SelectBest::Entry> best_;
  Scores scores_;
};

}  // namespace hyperclr
