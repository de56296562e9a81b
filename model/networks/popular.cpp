// Ranks items by their number of training events. It learns nothing.
#include <stdexcept>

#include "engine/ops/dense.h"
#include "engine/ops/graph.h"
#include "engine/ops/sparse.h"
#include "model/networks/factories.h"

namespace hyperclr {
namespace {

// Every query is (1, 0, ...) and an item is (log count, 0, ...), so the softmax gives its share.
class Popular final : public Network {
 public:
  explicit Popular(int32_t dim) : query_(parameters_.add("query", 1, dim, identity())) {}

  void loss(ItemSource&, const DeviceGraphs&) const override {
    throw std::logic_error("the model popular has no loss");
  }

  Tables item_tables(Tape& tape, const DeviceGraphs& graphs) const override {
    return {{kCandidates, sparse_product(graphs.popularity(), {}, tape[query_])}};
  }

  Tensor encode(const Batch& batch, const Tables&) const override {
    Tape& tape = *batch.tape;
    return gather(tape[query_], first_row(tape, batch.packing.windows));
  }

 private:
  Parameter query_;
};

}  // namespace

std::unique_ptr<Network> make_popular(const Settings& settings, NetworkSize) {
  return std::make_unique<Popular>(settings.dim);
}

}  // namespace hyperclr
