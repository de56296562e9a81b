// What Caser and HGN share: embeddings of items and of users, and candidates with a table of their
// own.
#pragma once

#include "model/networks/factories.h"
#include "model/networks/layers.h"

namespace hyperclr {

class PersonalNetwork : public Network {
 public:
  void loss(ItemSource& source, const DeviceGraphs&) const final {
    const Batch& batch = source.batch();
    source.predict_next(states(gather(items_(source), batch.items), (*batch.tape)[users_], batch),
                        candidates_(source));
  }

  Tables item_tables(Tape& tape, const DeviceGraphs&) const final {
    return {{kCandidates, candidates_(tape)}, {kUsers, tape[users_]}};
  }

  Tensor encode(const Batch& batch, const Tables& tables) const final {
    const Tensor tokens = gather(items_(*batch.tape), batch.items);
    return gather(states(tokens, tables.at(kUsers), batch), batch.last_tokens);
  }

 protected:
  PersonalNetwork(const Settings& settings, NetworkSize size, int32_t state_width)
      : settings_(settings),
        items_(parameters_, size.items, settings.dim),
        users_(parameters_.add("users", size.users, settings.dim, normal(), Axis::users)),
        candidates_(parameters_, size.items, state_width, normal(), "items.output") {}

  // A row for each token, given its item's vector and the table of all users.
  virtual Tensor states(const Tensor& tokens, const Tensor& users, const Batch& batch) const = 0;

  Settings settings_;

 private:
  ItemEncoder items_;
  Parameter users_;
  ItemEncoder candidates_;
};

}  // namespace hyperclr
