// A model in device memory, by the stages of ranking: the network gives every candidate a logit,
// and the ranker weighs that with the signals of the log. Scorers on any number of threads can
// share one, since it is only read.
#pragma once

#include <deque>

#include "engine/ops/ranking.h"
#include "model/networks/network.h"
#include "model/rank/model.h"

namespace hyperclr {

class DeviceNetwork {
 public:
  struct Table {
    int32_t rows;
    Out values;
  };
  using Tables = std::map<std::string, Table>;

  // Uploads the model, which must outlive this.
  DeviceNetwork(Device& device, const Model& model);
  // For weights and tables that the device already holds. Those of `model` are not read.
  DeviceNetwork(Device& device, const Model& model, float* weights, Tables tables,
                SparseMatrix transitions);

  const Model& model() const { return model_; }
  float* weights() const { return weights_; }
  const PackedItems& candidates() const { return candidates_; }
  // For tables that the device already held, once their values have changed.
  void repack(Device& device) const {
    candidates_.pack(device, tables_.at(Network::kCandidates).values);
  }

  // A row for each history. The batch's tape reads weights().
  Tensor logits(const Batch& histories) const;

 private:
  float* upload(Device& device, const std::vector<float>& values);

  const Model& model_;
  std::deque<Mirror<float>> uploaded_;
  std::optional<DeviceSparse> uploaded_transitions_;
  float* weights_;
  Tables tables_;
  SparseMatrix transitions_{};
  PackedItems candidates_;
};

class DeviceRanker {
 public:
  // Both must outlive this.
  DeviceRanker(Device& device, const Sparse& prior, const BlendTables& blend);

  Ranker with_prior_weight(double weight) const;

 private:
  int32_t items_;
  const BlendTables& blend_;
  Mirror<int64_t> offsets_;
  Mirror<int32_t> columns_;
  Mirror<float> prior_;
  Buffer<float> by_item_;
  Mirror<float> newest_;
  Mirror<float> older_;
  Mirror<float> repeats_;
  Mirror<float> together_;
};

// Copies share their parts, so one network can be tried with several rankers.
struct DeviceModel {
  // Uploads the model, which must outlive this and its copies.
  DeviceModel(Device& on, const Model& model)
      : device(on),
        network(std::make_shared<DeviceNetwork>(on, model)),
        ranker(std::make_shared<DeviceRanker>(on, *model.prior, model.blend)),
        prior_weight(model.settings.prior_weight) {}
  // With no ranker.
  DeviceModel(Device& on, std::shared_ptr<const DeviceNetwork> resident)
      : device(on), network(std::move(resident)) {}

  Device& device;
  std::shared_ptr<const DeviceNetwork> network;
  std::shared_ptr<const DeviceRanker> ranker;
  double prior_weight = 0;
};

}  // namespace hyperclr
