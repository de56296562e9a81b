// APGL4SR (Yin et al., CIKM 2023), as docs/baselines.md reads it.
#include "engine/ops/loss.h"
#include "engine/ops/sparse.h"
#include "model/networks/factories.h"
#include "model/networks/layers.h"

namespace hyperclr {
namespace {

class Apgl4Sr final : public Network {
 public:
  Apgl4Sr(const Settings& settings, NetworkSize size)
      : settings_(settings),
        items_(parameters_, size.items, settings.dim),
        left_(parameters_.add("items.left", size.items, settings.gcn_rank, normal(), Axis::items)),
        right_(
            parameters_.add("items.right", size.items, settings.gcn_rank, normal(), Axis::items)),
        users_(parameters_.add("users", size.users, settings.dim, normal(), Axis::users)),
        extractor_(add_linear(parameters_, "extractor", settings.dim, settings.dim)),
        importance_(parameters_.add("extractor.score", 1, settings.dim, normal())),
        transformer_(parameters_, settings) {}

  void loss(ItemSource& source, const DeviceGraphs& graphs) const override {
    const Batch& batch = source.batch();
    const Tables tables = item_tables(*batch.tape, graphs);
    const Tensor keys = user_keys(batch, tables);
    const SparseMatrix a = graphs.transitions();
    source.predict_next(states(batch, keys, a, Outputs::all_tokens), tables.at(kCandidates));
    contrast_augmented(batch, settings_, settings_.contrast_weight, [&](const Batch& view) {
      return states(view, keys, a, Outputs::last_tokens);
    });
    if (settings_.gcn_contrast_weight > 0) contrast_graphs(batch, a);
  }

  Tables item_tables(Tape& tape, const DeviceGraphs&) const override {
    return {{kUsers, tape[users_]}, {kCandidates, items_(tape)}};
  }

  Tensor encode(const Batch& batch, const Tables& tables) const override {
    return states(batch, user_keys(batch, tables), tables.transitions, Outputs::last_tokens);
  }

 private:
  using Outputs = Transformer::Outputs;

  Tensor user_keys(const Batch& batch, const Tables& tables) const {
    return linear(gather(tables.at(kUsers), batch.users), extractor_, Activation::kRelu);
  }

  // The personalised graph extractor: the links within a window bias its attention, as much as
  // suits its user.
  Tensor states(const Batch& batch, const Tensor& keys, const SparseMatrix& a,
                Outputs outputs) const {
    const Tensor links = subgraph(a, keys, importance_, batch, settings_.max_len);
    return transformer_(gather(items_(*batch.tape), batch.items), batch, outputs, links);
  }

  // The adaptive global learner: InfoNCE between the batch's items after LightGCN on the graph A,
  // and on A + α (A W_U)(A W_V)ᵀ. A cosine does not tell the layers' sum from their mean.
  void contrast_graphs(const Batch& batch, const SparseMatrix& a) const {
    Tape& tape = *batch.tape;
    const auto spread = [&](const Tensor& x) { return sparse_product(a, a, x); };
    const Tensor left = tape[left_];
    const Tensor u = spread(sum(left.rows, {left}, static_cast<float>(settings_.gcn_refinement)));
    const Tensor v = spread(tape[right_]);
    Tensor plain = items_(tape);
    Tensor refined = plain;
    std::vector<Tensor> plain_rows{gather(plain, batch.items)};
    std::vector<Tensor> refined_rows = plain_rows;
    for (int32_t layer = 0; layer < settings_.gcn_layers; ++layer) {
      plain = spread(plain);
      refined =
          sum(plain.rows, {layer == 0 ? plain : spread(refined), low_rank_product(u, v, refined)});
      plain_rows.push_back(gather(plain, batch.items));
      refined_rows.push_back(gather(refined, batch.items));
    }
    const Rows tokens = batch.items.rows;
    const auto sharpness = static_cast<float>(1 / settings_.gcn_contrast_temperature);
    const Tensor anchors = normalize(sum(tokens, refined_rows), sharpness);
    contrastive_loss(anchors, normalize(sum(tokens, plain_rows)),
                     static_cast<float>(settings_.gcn_contrast_weight));
  }

  Settings settings_;
  ItemEncoder items_;
  Parameter left_;
  Parameter right_;
  Parameter users_;
  Linear extractor_;
  Parameter importance_;
  Transformer transformer_;
};

}  // namespace

std::unique_ptr<Network> make_apgl4sr(const Settings& settings, NetworkSize size) {
  return std::make_unique<Apgl4Sr>(settings, size);
}

}  // namespace hyperclr
