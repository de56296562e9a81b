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

DeviceMixture::DeviceMixture(Device& device, const Model& model)
    : model_(model),
      offsets_(device, model.prior->offsets),
      columns_(device, model.prior->columns),
      prior_(device, model.prior->values),
      by_item_(device, as_wide_as_scores(model.blend.by_item, model.items)),
      newest_(device, model.blend.newest),
      older_(device, model.blend.older),
      repeats_(device, model.blend.repeats),
      together_(device, model.blend.together) {}

Mixture DeviceMixture::mixture() const {
  const bool timed = !model_.blend.moment.empty();
  return {.prior = {model_.items, offsets_.data(), columns_.data(), prior_.data()},
          .prior_weight = static_cast<float>(model_.settings.prior_weight),
          .blend = {.by_item = {by_item_.data(), score_width(model_.items)},
                    .newest = newest_.data(),
                    .older = older_.data(),
                    .repeats = repeats_.data(),
                    .together = timed ? together_.data() : nullptr,
                    .moment = timed ? model_.blend.moment[0] : 0}};
}

}  // namespace hyperclr
