// The first stage of a model in device memory. Scorers on any number of threads can share one,
// since it is only read.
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

// The blend and the prior of a run of formats 1 to 4.
class DeviceMixture {
 public:
  // The model must outlive this.
  DeviceMixture(Device& device, const Model& model);

  Mixture mixture() const;

 private:
  const Model& model_;
  Mirror<int64_t> offsets_;
  Mirror<int32_t> columns_;
  Mirror<float> prior_;
  Buffer<float> by_item_;
  Mirror<float> newest_;
  Mirror<float> older_;
  Mirror<float> repeats_;
  Mirror<float> together_;
};

// Copies share their parts. The Model must outlive them.
struct DeviceModel {
  DeviceModel(Device& on, const Model& of)
      : device(on),
        model(of),
        network(std::make_shared<DeviceNetwork>(on, of)),
        mixture(of.prior->rows() > 0 ? std::make_shared<DeviceMixture>(on, of) : nullptr) {}
  // For a network that the device already holds. With none, popularity takes its place.
  DeviceModel(Device& on, const Model& of, std::shared_ptr<const DeviceNetwork> resident)
      : device(on), model(of), network(std::move(resident)) {}

  Device& device;
  const Model& model;
  std::shared_ptr<const DeviceNetwork> network;
  std::shared_ptr<const DeviceMixture> mixture;
};

}  // namespace hyperclr
