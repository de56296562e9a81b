// The model of the paper, as docs/model.md reads it. The numbers are those of its equations.
// The presets `hyperclr` and `hyperclr-paper` differ only in their settings.
#include "engine/ops/loss.h"
#include "model/networks/factories.h"
#include "model/networks/graph_views.h"
#include "model/networks/layers.h"

namespace hyperclr {
namespace {

// Eq. 14-17: lets through as much of each view as suits the user's preference so far.
class InterestGate {
 public:
  InterestGate(Parameters& parameters, int32_t d, int32_t positions)
      : time_(add_linear(parameters, "gate.time", 2 * d, d)),
        session_(add_linear(parameters, "gate.session", d, d)),
        event_(add_projection(parameters, "gate.event", d, d)),
        f_(parameters.add("gate.readout", 1, d, normal())),
        w_view_(parameters.add("gate.view", 1, d, normal())),
        w_user_(parameters.add("gate.user", positions, d, normal())) {}

  Tensor operator()(const Tensor& views, const Tensor& items, const Tensor& waits,
                    const Batch& batch) const {
    const Tensor timed = linear(concat(items, waits), time_, Activation::kTanh);
    const Tensor session = linear(running_mean(timed, batch), session_);
    const Tensor preference = readout(session, linear(timed, event_), f_, timed, batch);
    return gate(views, preference, w_view_, w_user_, batch);
  }

 private:
  Linear time_;
  Linear session_;
  Linear event_;
  Parameter f_;
  Parameter w_view_;
  Parameter w_user_;
};

class HyperClr final : public Network {
 public:
  HyperClr(const Settings& settings, int32_t items)
      : settings_(settings),
        items_(parameters_, items, settings.dim),
        waits_(add_waits()),
        fusion_(add_fusion()),
        transformer_(parameters_, settings),
        views_(parameters_, settings) {
    if (settings.gate)
      gate_.emplace(parameters_, settings.dim,
                    settings.gate_per_position ? settings.max_len.value : 1);
    if (settings.event_kinds) kinds_ = parameters_.add("kinds", kKinds, settings.dim, constant(0));
  }

  void loss(ItemSource& source, const DeviceGraphs&) const override {
    const Batch& batch = source.batch();
    const Tensor items = items_(source);
    const Tables tables = tables_of(items, source.convolved(items));  // Eq. 9-10
    const Tensor views = source.views(views_, items);                 // Eq. 5-7
    const Tensor queries = as_queries(transform(tables, views, batch, Outputs::all_tokens));
    source.predict_next(queries, as_candidates(tables.at("items")));  // Eq. 23
    if (settings_.contrast_weight > 0) contrast(views, batch);
  }

  std::optional<ItemLayers> item_layers() const override { return ItemLayers{items_, views_}; }

  Tables item_tables(Tape& tape, const DeviceGraphs& graphs) const override {
    // The views come first, so that the rest can reuse their working memory.
    const Tensor items = items_(tape);
    const Tensor views = views_.of_all(items, graphs.ifdg());
    const auto convolve = [&] {
      return hypergraph_convolution(items, graphs.hypergraph(settings_));
    };
    Tables tables = tables_of(items, tape.only_result_of(convolve));
    tables["views"] = views;
    tables[kCandidates] = as_candidates(tables.at("items"));
    return tables;
  }

  Tensor encode(const Batch& batch, const Tables& tables) const override {
    const Tensor views = gather(tables.at("views"), batch.items);
    return as_queries(transform(tables, views, batch, Outputs::last_tokens));
  }

 private:
  using Outputs = Transformer::Outputs;

  bool bucketed() const { return settings_.time == Settings::Waits::buckets; }
  bool residual() const { return settings_.fusion == Settings::Fusion::residual; }
  bool cosines() const { return settings_.loss_logits == Settings::Similarity::cosine; }

  // Intervals reach only the gate.
  std::optional<Parameter> add_waits() {
    if (!bucketed() && !settings_.gate) return std::nullopt;
    return parameters_.add("waits", kTimeBuckets, settings_.dim, normal());
  }

  Linear add_fusion() {
    const int32_t d = settings_.dim;
    return residual() ? add_projection(parameters_, "fusion", kViews * d, d, constant(0))
                      : add_projection(parameters_, "fusion", (kViews + 1) * d, d);
  }

  // "items" are the inputs and the candidates. "related", if there, is for the gate.
  Tables tables_of(const Tensor& raw, const Tensor& convolved) const {
    if (settings_.hypergraph_feeds == Settings::HypergraphFeeds::all) return {{"items", convolved}};
    const float share = 1 / static_cast<float>(settings_.hypergraph_layers + 1);
    return {{"items", raw}, {"related", sum(convolved.rows, {convolved}, share)}};
  }

  // Eq. 8. A cosine does not tell a window's sum from its mean.
  void contrast(const Tensor& views, const Batch& batch) const {
    const auto [first, second] = halves(window_sum(views, batch));
    const Tensor anchors = normalize(first, static_cast<float>(1 / settings_.contrast_temperature));
    contrastive_loss(anchors, normalize(second), static_cast<float>(settings_.contrast_weight));
  }

  // Eq. 11-13
  Tensor waits_of(const Batch& batch) const {
    if (!waits_) return {};
    const Tensor table = (*batch.tape)[*waits_];
    return bucketed() ? gather(table, batch.waits) : decayed_intervals(table, batch);
  }

  // An event's type and quantity join its wait, and so reach the gate too.
  Tensor with_kinds(const Tensor& waits, const Parameter& table, const Batch& batch) const {
    const Tensor kinds = gather((*batch.tape)[table], batch.kinds);
    return waits_ ? sum(kinds.rows, {waits, kinds}) : kinds;
  }

  // Eq. 21
  Tensor transform(const Tables& tables, Tensor views, const Batch& batch, Outputs outputs) const {
    const Tensor x = gather(tables.at("items"), batch.items);
    Tensor waits = waits_of(batch);
    if (kinds_) waits = with_kinds(waits, *kinds_, batch);
    if (gate_) {
      const bool apart = tables.contains("related");
      views = (*gate_)(views, apart ? gather(tables.at("related"), batch.items) : x, waits, batch);
    }
    std::vector<Tensor> terms;
    if (residual()) terms.push_back(x);
    if (bucketed() || kinds_) terms.push_back(waits);
    terms.push_back(linear(residual() ? views : concat(views, x), fusion_));
    return transformer_(sum(x.rows, terms), batch, outputs);
  }

  // Eq. 22: a logit is a query times a candidate.
  Tensor as_queries(const Tensor& states) const {
    const auto scale = static_cast<float>(settings_.loss_scale);
    return cosines() ? normalize(states, scale) : sum(states.rows, {states}, scale);
  }
  Tensor as_candidates(const Tensor& items) const { return cosines() ? normalize(items) : items; }

  Settings settings_;
  ItemEncoder items_;
  std::optional<Parameter> waits_;
  Linear fusion_;
  Transformer transformer_;
  GraphViews views_;
  std::optional<InterestGate> gate_;
  std::optional<Parameter> kinds_;
};

}  // namespace

std::unique_ptr<Network> make_hyperclr(const Settings& settings, NetworkSize size) {
  return std::make_unique<HyperClr>(settings, size.items);
}

}  // namespace hyperclr
