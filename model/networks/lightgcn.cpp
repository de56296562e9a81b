// LightGCN (He et al., SIGIR 2020), as docs/baselines.md reads it.
#include "engine/ops/dense.h"
#include "engine/ops/loss.h"
#include "engine/ops/sparse.h"
#include "model/networks/factories.h"

namespace hyperclr {
namespace {

class LightGcn final : public Network {
 public:
  LightGcn(const Settings& settings, NetworkSize size)
      : settings_(settings),
        items_(parameters_, size.items, settings.dim, normal(0.1F)),
        users_(parameters_.add("users", size.users, settings.dim, normal(0.1F), Axis::users)) {}

  void loss(ItemSource& source, const DeviceGraphs& graphs) const override {
    const Batch& batch = source.batch();
    const Tables tables = item_tables(*batch.tape, graphs);
    window_loss(encode(batch, tables), tables.at(kCandidates), batch, settings_.max_len,
                settings_.precision);
  }

  // The sum of layers 0 .. gcn.layers, which a cosine does not tell from their mean.
  Tables item_tables(Tape& tape, const DeviceGraphs& graphs) const override {
    const SparseMatrix r = graphs.items_of_user();
    const SparseMatrix r_transposed = graphs.users_of_item();
    std::vector<Tensor> users{tape[users_]};
    std::vector<Tensor> items{items_(tape)};
    for (int32_t layer = 0; layer < settings_.gcn_layers; ++layer) {
      users.push_back(sparse_product(r, r_transposed, items[layer]));
      items.push_back(sparse_product(r_transposed, r, users[layer]));
    }
    return {{kUsers, sum(users[0].rows, users)},
            {kCandidates, normalize(sum(items[0].rows, items))}};
  }

  Tensor encode(const Batch& batch, const Tables& tables) const override {
    return normalize(gather(tables.at(kUsers), batch.users),
                     static_cast<float>(settings_.loss_scale));
  }

 private:
  Settings settings_;
  ItemEncoder items_;
  Parameter users_;
};

}  // namespace

std::unique_ptr<Network> make_lightgcn(const Settings& settings, NetworkSize size) {
  return std::make_unique<LightGcn>(settings, size);
}

}  // namespace hyperclr
