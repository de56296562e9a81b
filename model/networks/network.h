// All that the trainer and the scorer know of a network. Its methods record ops and run none.
#pragma once

#include <map>
#include <memory>

#include "model/data/on_device.h"
#include "model/networks/models.h"

namespace hyperclr {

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

  // One that is named "items" or "items.X" has a row for each item, and "users" likewise.
  const Parameters& parameters() const { return parameters_; }

  virtual void loss(const Batch& batch, const DeviceGraphs& graphs) const = 0;

  // All that inference takes from the graphs, so that serving needs none.
  virtual Tables item_tables(Tape& tape, const DeviceGraphs& graphs) const = 0;

  // One row for each window.
  virtual Tensor encode(const Batch& histories, const Tables& tables) const = 0;

 protected:
  Parameters parameters_;
};

// One that can also take steps whose cost follows the batch alone; see docs/scaling.md. What would
// take the whole graph comes from stale tables, each of the shape of the embeddings.
class SampledNetwork : public Network {
 public:
  // The rows that a step read, and so the rows that have a gradient.
  struct Reads {
    NamedRows embeddings;
    NamedRows stale;  // of the one stale table that has a gradient, if there is one
  };

  // The first parameter.
  Parameter embeddings() const { return parameters_.entries().front().parameter; }
  virtual int32_t stale_table_count() const = 0;
  virtual bool has_stale_gradient() const = 0;

  virtual void refresh(Tape& tape, const DeviceGraphs& graphs, Indices hidden_users,
                       std::span<const Out> stale) const = 0;
  // Its backward pass, from the stale table's gradient to the embeddings'.
  virtual void refresh_backward(const Tensor& gradient, const DeviceGraphs& graphs,
                                Indices hidden_users, Out to) const = 0;

  virtual Reads sampled_loss(const Batch& batch, const DeviceGraphs& graphs,
                             std::span<const Out> stale) const = 0;
};

}  // namespace hyperclr
