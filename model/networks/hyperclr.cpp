// The model of the paper, as docs/model.md reads it. The numbers are those of its equations.
// The presets `hyperclr` and `hyperclr-paper` differ only in their settings.
#include "engine/ops/loss.h"
#include "engine/ops/ranks.h"
#include "model/networks/graph_views.h"
#include "model/networks/layers.h"
#include "model/networks/network.h"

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

class HyperClr final : public SampledNetwork {
 public:
  HyperClr(const Settings& settings, int32_t items)
      : settings_(settings),
        embeddings_(parameters_.add("items", items, settings.dim, normal())),
        waits_(add_waits()),
        fusion_(add_fusion()),
        transformer_(parameters_, settings),
        views_(parameters_, settings) {
    if (settings.gate)
      gate_.emplace(parameters_, settings.dim,
                    settings.gate_per_position ? settings.max_len.value : 1);
  }

  void loss(const Batch& batch, const DeviceGraphs& graphs) const override {
    Tape& tape = *batch.tape;
    const Tables tables = hypergraph_tables(tape, graphs, batch.all_users);
    const Tensor views = views_of(batch, graphs.ifdg());
    const Tensor queries = as_queries(transform(tables, views, batch, Outputs::all_tokens));
    const Tensor candidates = as_candidates(tables.at("items"));
    const Precision precision = precision_of(settings_);
    if (settings_.loss == "binary") {
      binary_next_item_loss(queries, candidates, batch, precision);  // Eq. 23
    } else {
      next_item_loss(queries, candidates, batch, hide_seen(), precision);
    }
    if (settings_.contrast_weight > 0) contrast(views, batch);
  }

  // The same on a catalogue of its own: the negatives, the batch's items, and one hop from those.
  Reads sampled_loss(const Batch& batch, const DeviceGraphs& graphs,
                     std::span<const Out> stale) const override {
    Tape& tape = *batch.tape;
    const Negatives negatives = draw_negatives(batch);
    const Hop hop = draw_hop(tape, graphs.ifdg(), batch.items, kViews, settings_.sampled_fanout);
    const LocalBatch local = localize(batch, negatives, embeddings_.rows, hop);
    Reads reads{read_rows(tape, tape[embeddings_].value, local.items)};
    const Tensor raw = reads.embeddings.rows;
    std::vector<Tensor> terms{raw};
    if (has_stale_gradient()) {
      reads.stale = read_rows(tape, stale.back(), local.candidates);
      terms.push_back(reads.stale.rows);
    }

    const Tables tables = tables_of(raw, sum(local.candidates.rows, terms));
    const Tensor views = views_.within_hop(raw, local.hop, hop, stale, batch.items.rows);
    const Tensor queries = as_queries(transform(tables, views, local.batch, Outputs::all_tokens));
    sampled_next_item_loss(queries, as_candidates(tables.at("items")), negatives, local.batch,
                           hide_seen(), precision_of(settings_));
    if (settings_.contrast_weight > 0) contrast(views, batch);
    return reads;
  }

  // The views' tables, and then the hypergraph's, which has a gradient.
  int32_t stale_table_count() const override {
    return views_.stale_table_count() + static_cast<int32_t>(has_stale_gradient());
  }
  bool has_stale_gradient() const override { return settings_.hypergraph_layers > 0; }

  void refresh(Tape& tape, const DeviceGraphs& graphs, Indices hidden_users,
               std::span<const Out> stale) const override {
    views_.refresh(tape[embeddings_], graphs.ifdg(), stale.first(views_.stale_table_count()));
    if (!has_stale_gradient()) return;
    store_rounds(tape[embeddings_], rounds(graphs, hidden_users), false, stale.back());
  }

  void refresh_backward(const Tensor& gradient, const DeviceGraphs& graphs, Indices hidden_users,
                        Out to) const override {
    store_rounds(gradient, rounds(graphs, hidden_users), true, to);
  }

  Tables item_tables(Tape& tape, const DeviceGraphs& graphs) const override {
    // The views come first, so that the rest can reuse their working memory.
    const Tensor views = views_(tape[embeddings_], graphs.ifdg(), all_rows(tape, embeddings_.rows));
    Tables tables = hypergraph_tables(tape, graphs, {});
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

  bool bucketed() const { return settings_.time == "buckets"; }
  bool residual() const { return settings_.fusion == "residual"; }
  bool cosines() const { return settings_.loss_logits == "cosine"; }
  bool hide_seen() const { return settings_.loss_hide_seen && settings_.filter_seen; }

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

  // Eq. 9-10. The hyperedges of the users in training hold their targets.
  HypergraphRounds rounds(const DeviceGraphs& graphs, Indices in_training) const {
    return {graphs.incidence(), settings_.hypergraph_hide_batch ? in_training : Indices{},
            settings_.hypergraph_layers, settings_.hypergraph_kernel == "cusparse"};
  }

  Tables hypergraph_tables(Tape& tape, const DeviceGraphs& graphs, Indices hidden_users) const {
    const Tensor raw = tape[embeddings_];
    return tables_of(raw, hypergraph_convolution(raw, rounds(graphs, hidden_users)));
  }

  // "items" are the inputs and the candidates. "related", if there, is for the gate.
  Tables tables_of(const Tensor& raw, const Tensor& convolved) const {
    if (settings_.hypergraph_feeds == "all") return {{"items", convolved}};
    const float share = 1 / static_cast<float>(settings_.hypergraph_layers + 1);
    return {{"items", raw}, {"related", sum(convolved.rows, {convolved}, share)}};
  }

  // If the depth cuts the layers short, an item's views depend on all the batch's other items.
  Tensor views_of(const Batch& batch, const ItemGraph& graph) const {
    const Tensor raw = (*batch.tape)[embeddings_];
    if (settings_.gat_depth >= settings_.gat_layers) return views_(raw, graph, batch.items);
    return share_of(views_(raw, graph, batch.all_items), batch.items.rows);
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

  // Eq. 21
  Tensor transform(const Tables& tables, Tensor views, const Batch& batch, Outputs outputs) const {
    const Tensor x = gather(tables.at("items"), batch.items);
    const Tensor waits = waits_of(batch);
    if (gate_) {
      const bool apart = tables.contains("related");
      views = (*gate_)(views, apart ? gather(tables.at("related"), batch.items) : x, waits, batch);
    }
    std::vector<Tensor> terms;
    if (residual()) terms.push_back(x);
    if (bucketed()) terms.push_back(waits);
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
  Parameter embeddings_;
  std::optional<Parameter> waits_;
  Linear fusion_;
  Transformer transformer_;
  GraphViews views_;
  std::optional<InterestGate> gate_;
};

}  // namespace

std::unique_ptr<Network> make_hyperclr(const Settings& settings, NetworkSize size) {
  return std::make_unique<HyperClr>(settings, size.items);
}

}  // namespace hyperclr
