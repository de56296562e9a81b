// HyperRec (Wang et al., SIGIR 2020), as docs/baselines.md reads it.
#include <cmath>

#include "engine/ops/graph.h"
#include "engine/ops/periods.h"
#include "model/networks/factories.h"
#include "model/networks/layers.h"

namespace hyperclr {
namespace {

constexpr const char* kStarts = "period_starts";

std::string period_table(int32_t period) { return "period" + std::to_string(period); }

// Keeps the length of a row about as it was.
Linear add_square(Parameters& parameters, const std::string& name, int32_t d) {
  return add_projection(parameters, name, d, d, normal(1 / std::sqrt(static_cast<float>(d))));
}

// Weighs several versions of a row by the softmax of z·tanh(W x).
struct Gating {
  Gating(Parameters& parameters, const std::string& name, int32_t d)
      : w(add_square(parameters, name, d)), z(parameters.add(name + ".score", 1, d, normal())) {}

  Tensor key(const Tensor& x) const { return linear(x, w, Activation::kTanh); }

  Linear w;
  Parameter z;
};

class HyperRec final : public Network {
 public:
  HyperRec(const Settings& settings, NetworkSize size)
      : settings_(settings),
        items_(parameters_, size.items, settings.dim),
        residual_(parameters_, "residual", settings.dim),
        intent_(add_square(parameters_, "intent", settings.dim)),
        fusion_(parameters_, "fusion", settings.dim),
        transformer_(parameters_, settings) {
    for (int32_t layer = 0; layer < settings.hypergraph_layers; ++layer) {
      layers_.push_back(
          add_square(parameters_, "hypergraph" + std::to_string(layer), settings.dim));
    }
  }

  void loss(ItemSource& source, const DeviceGraphs& graphs) const override {
    const Batch& batch = source.batch();
    // The hyperedges of the batch's own users hold their targets, so they are hidden.
    const Tables tables = tables_without(batch.all_users, *batch.tape, graphs);
    source.predict_next(states(batch, tables, Transformer::Outputs::all_tokens),
                        tables.at(kCandidates));
  }

  Tables item_tables(Tape& tape, const DeviceGraphs& graphs) const override {
    return tables_without({}, tape, graphs);
  }

  Axis axis_of(const std::string& table) const override {
    return table == kStarts ? Axis::none : Axis::items;
  }

  Tensor encode(const Batch& batch, const Tables& tables) const override {
    return states(batch, tables, Transformer::Outputs::last_tokens);
  }

 private:
  // Each period's dynamic embeddings start from a gated mix of the last period's and the static.
  Tables tables_without(Indices hidden_users, Tape& tape, const DeviceGraphs& graphs) const {
    const Tensor fixed = items_(tape);
    const Tensor fixed_key = residual_.key(fixed);
    Tables tables{{kStarts, tape.constant({Periods::kClocks}, graphs.period_starts())}};
    Tensor x = fixed;
    for (int32_t period = 0; period < settings_.hypergraph_periods; ++period) {
      if (period > 0) x = soft_choice({x, fixed}, {residual_.key(x), fixed_key}, residual_.z);
      for (const Linear& layer : layers_) {
        x = hypergraph_convolution(
            x, {.incidence = graphs.period(period), .hidden = hidden_users, .count = 1});
        x = linear(x, layer, Activation::kRelu);
      }
      tables[period_table(period)] = x;
    }
    tables[kCandidates] = sum(x.rows, {fixed, x});
    return tables;
  }

  // A token fuses its item's two embeddings with its user's intent so far in that period.
  Tensor states(const Batch& batch, const Tables& tables, Transformer::Outputs outputs) const {
    const DatedBatch dated = cut_into_periods(batch, {tables.at(kStarts).value});
    std::vector<Tensor> by_period(dated.items.size());
    for (int32_t period = 0; period < std::ssize(by_period); ++period) {
      by_period[period] = gather(tables.at(period_table(period)), dated.items[period]);
    }
    const Tensor fixed = gather(items_(*batch.tape), batch.items);
    const Tensor dynamic = sum(fixed.rows, by_period);
    const Tensor intent =
        linear(running_mean(dynamic, dated.stretches), intent_, Activation::kRelu);
    const Tensor tokens =
        soft_choice({fixed, dynamic, intent},
                    {fusion_.key(fixed), fusion_.key(dynamic), fusion_.key(intent)}, fusion_.z);
    return transformer_(tokens, batch, outputs);
  }

  Settings settings_;
  ItemEncoder items_;
  Gating residual_;
  Linear intent_;
  Gating fusion_;
  Transformer transformer_;
  std::vector<Linear> layers_;
};

}  // namespace

std::unique_ptr<Network> make_hyperrec(const Settings& settings, NetworkSize size) {
  return std::make_unique<HyperRec>(settings, size);
}

}  // namespace hyperclr
