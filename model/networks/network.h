// All that the trainer and the scorer know of a network. Its methods record ops and run none.
#pragma once

#include <map>
#include <memory>
#include <optional>

#include "model/data/on_device.h"
#include "model/networks/item_encoder.h"
#include "model/settings/presets.h"

namespace hyperclr {

struct NetworkSize {
  int32_t items = 0;
  int32_t users = 0;
};

// The layers that lead from embeddings to the rows of an ItemSource.
struct ItemLayers {
  const ItemEncoder& encoder;
  const GraphViews& views;
};

class Network {
 public:
  // A logit is an encoding times an item's row of kCandidates.
  struct Tables : std::map<std::string, Tensor> {
    using map::map;

    SparseMatrix transitions{};  // the scorer adds the one graph that a model may keep
  };
  static constexpr const char* kCandidates = "candidates";
  // A network with users' embeddings lists them under this name. encode() reads no other copy,
  // since the table gains a row for new users.
  static constexpr const char* kUsers = "users";

  virtual ~Network() = default;

  const Parameters& parameters() const { return parameters_; }

  virtual void loss(ItemSource& source, const DeviceGraphs& graphs) const = 0;
  // With these, a sampled step lists the items that it needs. Without, its source has them all.
  virtual std::optional<ItemLayers> item_layers() const { return std::nullopt; }

  // All that inference takes from the graphs, so that serving needs none.
  virtual Tables item_tables(Tape& tape, const DeviceGraphs& graphs) const = 0;
  virtual Axis axis_of(const std::string& table) const {
    return table == kUsers ? Axis::users : Axis::items;
  }

  // One row for each window.
  virtual Tensor encode(const Batch& histories, const Tables& tables) const = 0;

 protected:
  Parameters parameters_;
};

// Every automatic setting has been chosen.
std::unique_ptr<Network> make_network(const Settings& settings, NetworkSize size);

}  // namespace hyperclr
