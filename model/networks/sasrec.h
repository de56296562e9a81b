// SASRec (Kang and McAuley, 2018): causal self-attention, with one table for inputs and candidates.
#pragma once

#include "model/networks/factories.h"
#include "model/networks/layers.h"

namespace hyperclr {

class SasRec : public Network {
 public:
  SasRec(const Settings& settings, NetworkSize size);

  void loss(ItemSource& source, const DeviceGraphs& graphs) const override;
  Tables item_tables(Tape& tape, const DeviceGraphs& graphs) const override;
  Tensor encode(const Batch& batch, const Tables& tables) const override;

 protected:
  Tensor states(const Tensor& items, const Batch& batch, Transformer::Outputs outputs) const;

  Settings settings_;
  ItemEncoder items_;

 private:
  Transformer transformer_;
};

}  // namespace hyperclr
