#include "model/rank/scorer.h"

#include <algorithm>

#include "include/hyperclr/errors.h"

namespace hyperclr {

// Enough to pay for a pass over the item table, unless their scores would pass 64 MiB. The fewest
// have scores no larger than a table of dim 64.
BatchLimits Scorer::limits_for(const Device& device, const Model& model, size_t queries) {
  const int32_t tokens_a_window = model.settings.max_len > 50 ? 48 : 12;
  const int32_t most = std::clamp((1 << 24) / model.items, 64, device.is_gpu() ? 1024 : 192);
  const auto windows = static_cast<int32_t>(std::clamp<size_t>(queries, 1, most));
  return {std::max<int32_t>(model.settings.max_len, tokens_a_window * windows), windows};
}

Scorer::Scorer(Device& device, DeviceModel model, LogRoom room, Task task)
    : model_(std::move(model)),
      log_(device, room, limits_for(device, model_.model, room.windows)),
      allowed_(model_.model.items, true),
      allowed_words_(device, allowed_.words()),
      runs_(device, log_.source().max_windows),
      wanted_(device, task.wanted),
      wanted_count_(device, 1),
      found_(device, task.wanted),
      activations_(device.memory()),
      program_(device) {
  Tape tape(program_, activations_, {nullptr, model_.network->weights()},
            task.for_choices ? model_.model.settings.precision.value : Precision::fp32);
  const BatchSource log = log_.source();
  const Batch batch = load_batch(tape, log);
  const Tensor scores = model_.network->logits(batch);
  const ItemFilter filter{model_.model.items, task.filter_seen, allowed_words_.data()};
  peaks_ = finish_scores(scores, batch, log, model_.mixture ? model_.mixture->mixture() : Mixture{},
                         filter);
  if (task.listed > 0) best_ = best_items(scores, task.listed);
  if (task.wanted == 0) return;
  const Rows entries{static_cast<int32_t>(task.wanted), wanted_count_.data()};
  look_up(scores, {runs_.data(), {entries, wanted_.data()}, found_.data()});
}

std::vector<int32_t> Scorer::load(const Histories& log, std::span<const Query> queries) {
  std::vector<Window> windows = query_windows(log, queries, model_.model.settings.max_len);
  for (size_t q = 0; q < queries.size(); ++q) {
    windows[q].user = model_.model.row_of(queries[q].known_as);
  }
  log_.write(log);
  return log_.start_pass(windows).batches;
}

void Scorer::allow(const ItemSet* items) {
  if (items == nullptr ? allows_all_ : *items == allowed_) return;
  allows_all_ = items == nullptr;
  allowed_ = allows_all_ ? ItemSet(model_.model.items, true) : *items;
  allowed_words_.write(allowed_.words());
}

void Scorer::want(const WantedItems& wanted) {
  if (wanted_.size() == 0) return;
  const auto count = static_cast<int32_t>(wanted.items.size());
  runs_.write(wanted.runs);
  wanted_.write(wanted.items);
  wanted_count_.write({&count, 1});
}

const Scorer::Scores& Scorer::run(const WantedItems& wanted) {
  want(wanted);
  program_.run();
  const auto fetch = [&]<class T>(std::vector<T>& values, const T* data, size_t count) {
    values.resize(count);
    if (count > 0) program_.device().download(values.data(), data, count * sizeof(T));
  };
  fetch(scores_.peaks, peaks_, wanted.runs.size());
  fetch(scores_.best, best_.data, wanted.runs.size() * best_.width);
  fetch(scores_.found, found_.data(), wanted.items.size());
  if (!std::ranges::all_of(scores_.peaks, [](float peak) { return std::isfinite(peak); })) {
    throw NotFinite("a score is not finite");
  }
  return scores_;
}

}  // namespace hyperclr
