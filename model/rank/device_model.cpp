#include "model/rank/device_model.h"

namespace hyperclr {
namespace {

PackedItems pack_candidates(Device& device, const Model& model) {
  const auto& [width, values] = model.tables.at(Network::kCandidates);
  const Mirror<float> rows(device, values);
  return {device, model.items, {rows.data(), width}, model.settings.precision};
}

std::vector<float> as_wide_as_scores(const std::vector<float>& rows, int32_t items) {
  std::vector<float> padded;
  padded.reserve(rows.size() / items * score_width(items));
  for (auto row = rows.begin(); row != rows.end(); row += items) {
    padded.insert(padded.end(), row, row + items);
    padded.resize(padded.size() + score_width(items) - items);
  }
  return padded;
}

}  // namespace

DeviceNetwork::DeviceNetwork(Device& device, const Model& model)
    : model_(model),
      weights_(upload(device, model.weights)),
      transitions_(uploaded_transitions_.emplace(device, *model.transitions).matrix()),
      candidates_(pack_candidates(device, model)) {
  for (const auto& [name, table] : model.tables) {
    if (name == Network::kCandidates) continue;  // only their packed form is read
    tables_[name] = {table.rows(), {upload(device, table.values), table.width}};
  }
}

DeviceNetwork::DeviceNetwork(Device& device, const Model& model, float* weights, Tables tables,
                             SparseMatrix transitions)
    : model_(model),
      weights_(weights),
      tables_(std::move(tables)),
      transitions_(transitions),
      candidates_(device, model.items, tables_.at(Network::kCandidates).values,
                  model.settings.precision) {}

float* DeviceNetwork::upload(Device& device, const std::vector<float>& values) {
  return uploaded_.emplace_back(device, values).data();
}

Tensor DeviceNetwork::logits(const Batch& histories) const {
  Network::Tables tables;
  tables.transitions = transitions_;
  for (const auto& [name, table] : tables_) {
    tables[name] = histories.tape->constant({table.rows}, table.values);
  }
  const auto network = make_network(model_.settings, {model_.items, model_.users});
  return item_logits(network->encode(histories, tables), candidates_);
}

DeviceRanker::DeviceRanker(Device& device, const Sparse& prior, const BlendTables& blend)
    : items_(prior.rows()),
      blend_(blend),
      offsets_(device, prior.offsets),
      columns_(device, prior.columns),
      prior_(device, prior.values),
      by_item_(device, as_wide_as_scores(blend.by_item, items_)),
      newest_(device, blend.newest),
      older_(device, blend.older),
      repeats_(device, blend.repeats),
      together_(device, blend.together) {}

Ranker DeviceRanker::with_prior_weight(double weight) const {
  const bool timed = !blend_.moment.empty();
  return {.prior = {items_, offsets_.data(), columns_.data(), prior_.data()},
          .prior_weight = static_cast<float>(weight),
          .blend = {.by_item = {by_item_.data(), score_width(items_)},
                    .newest = newest_.data(),
                    .older = older_.data(),
                    .repeats = repeats_.data(),
                    .together = timed ? together_.data() : nullptr,
                    .moment = timed ? blend_.moment[0] : 0}};
}

}  // namespace hyperclr
