#include "model/networks/sasrec.h"

namespace hyperclr {

SasRec::SasRec(const Settings& settings, NetworkSize size)
    : settings_(settings),
      items_(parameters_, size.items, settings.dim),
      transformer_(parameters_, settings) {}

void SasRec::loss(ItemSource& source, const DeviceGraphs&) const {
  const Tensor items = items_(source);
  source.predict_next(states(items, source.batch(), Transformer::Outputs::all_tokens), items);
}

Network::Tables SasRec::item_tables(Tape& tape, const DeviceGraphs&) const {
  return {{kCandidates, items_(tape)}};
}

Tensor SasRec::encode(const Batch& batch, const Tables&) const {
  return states(items_(*batch.tape), batch, Transformer::Outputs::last_tokens);
}

Tensor SasRec::states(const Tensor& items, const Batch& batch, Transformer::Outputs outputs) const {
  return transformer_(gather(items, batch.items), batch, outputs);
}

std::unique_ptr<Network> make_sasrec(const Settings& settings, NetworkSize size) {
  return std::make_unique<SasRec>(settings, size);
}

}  // namespace hyperclr
