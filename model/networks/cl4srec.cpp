// CL4SRec (Xie et al., 2022): SASRec, which must also match two random views of each history.
#include "model/networks/sasrec.h"

namespace hyperclr {
namespace {

class Cl4SRec final : public SasRec {
 public:
  using SasRec::SasRec;

  void loss(ItemSource& source, const DeviceGraphs& graphs) const override {
    SasRec::loss(source, graphs);
    contrast_augmented(source.batch(), settings_, settings_.contrast_weight,
                       [&](const Batch& view) {
                         return states(items_(source), view, Transformer::Outputs::last_tokens);
                       });
  }
};

}  // namespace

std::unique_ptr<Network> make_cl4srec(const Settings& settings, NetworkSize size) {
  return std::make_unique<Cl4SRec>(settings, size);
}

}  // namespace hyperclr
