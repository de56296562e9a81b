#include "model/scorer.h"

#include <algorithm>

namespace hyperclr {
namespace {

// Enough windows to pay for a pass over the item table, unless their scores would pass 64 MiB.
BatchLimits limits_for(const Device& device, const Model& model, size_t queries) {
  constexpr int32_t kTokensPerWindow = 12;
  const int32_t most = std::clamp((1 << 24) / model.items(), 16, device.is_gpu() ? 1024 : 192);
  const auto windows = static_cast<int32_t>(std::clamp<size_t>(queries, 1, most));
  return {std::max<int32_t>(model.settings.max_len, kTokensPerWindow * windows), windows};
}

}  // namespace

Scorer::Scorer(Device& device, const Model& model, const Histories& log,
               std::span<const Query> queries, Targets targets)
    : items_(model.items()),
      windows_(query_windows(log, queries, model.settings.max_len)),
      limits_(limits_for(device, model, queries.size())),
      log_(device, log, queries.size(), limits_),
      prior_(device, *model.prior),
      catalogue_(device, model.tables.at(Network::kCandidates).values, model.settings.dim,
                 precision_of(model.settings)),
      weights_(device, model.weights),
      negatives_(device, static_cast<size_t>(limits_.windows) * kNegatives),
      activations_(device.memory()),
      program_(device) {
  Tape tape(program_, activations_, {nullptr, weights_.data()});
  Network::Tables tables;
  for (const auto& [name, table] : model.tables) {
    if (name == Network::kCandidates) continue;
    float* values = tables_.emplace_back(device, table.values).data();
    tables[name] = tape.constant({items_}, {values, table.width});
  }
  const Settings& settings = model.settings;
  const int32_t* events = log_.source().items;
  const Batch batch = load_batch(tape, log_.source());
  const Tensor scores = score_items(
      make_network(settings, items_)->encode(batch, tables), catalogue_, batch,
      {events, settings.filter_seen, prior_.graph(), static_cast<float>(settings.prior_weight)});
  scores_ = scores.value;
  if (targets == Targets::held_out) {
    ranks_ = hyperclr::rank_targets(scores, batch, events, {negatives_.data(), kNegatives});
  }
  log_.start_pass(windows_);
}

template <class Body>
void Scorer::for_each_batch(Body body) {
  const Packed packed = log_.start_pass(windows_);
  for (int32_t batch = 0; batch < packed.batch_count(); ++batch) {
    body(packed.batches[batch], packed.batches[batch + 1] - packed.batches[batch]);
  }
}

std::vector<Rank> Scorer::rank_targets(const DrawNegatives& draw) {
  std::vector<Rank> ranks(windows_.size());
  std::vector<int32_t> negatives(negatives_.size());
  for_each_batch([&](size_t first, size_t count) {
    if (draw) {
      for (size_t w = 0; w < count; ++w) {
        draw(windows_[first + w].user, std::span(negatives).subspan(w * kNegatives, kNegatives));
      }
      negatives_.write(negatives);
    }
    program_.run();
    program_.device().download(&ranks[first], ranks_, count * sizeof(Rank));
  });
  return ranks;
}

void Scorer::for_each_query(const Visit& visit) {
  const size_t width = scores_.width;
  std::vector<float> scores(limits_.windows * width);
  for_each_batch([&](size_t first, size_t count) {
    program_.run();
    program_.device().download(scores.data(), scores_.data, count * width * sizeof(float));
    for (size_t w = 0; w < count; ++w)
      visit(first + w, std::span(scores).subspan(w * width, items_));
  });
}

}  // namespace hyperclr
