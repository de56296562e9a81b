#include "model/rank/scorer.h"

#include <algorithm>
#include <stdexcept>

namespace hyperclr {
namespace {

BatchLimits limits_for(const Device& device, const Model& model, size_t queries) {
  constexpr int32_t kTokensPerWindow = 12;
  const int32_t windows = Scorer::batch_size(device, model.items, queries);
  return {std::max<int32_t>(model.settings.max_len, kTokensPerWindow * windows), windows};
}

}  // namespace

// Enough to pay for a pass over the item table, unless their scores would pass 64 MiB. The fewest
// have scores no larger than a table of dim 64.
int32_t Scorer::batch_size(const Device& device, int32_t items, size_t queries) {
  const int32_t most = std::clamp((1 << 24) / items, 64, device.is_gpu() ? 1024 : 192);
  return static_cast<int32_t>(std::clamp<size_t>(queries, 1, most));
}

Scorer::Scorer(Device& device, DeviceModel model, LogRoom room, bool filter_seen, Targets targets)
    : model_(std::move(model)),
      room_(room),
      limits_(limits_for(device, model_.network->model(), room.windows)),
      log_(device, room, limits_),
      negatives_(device, static_cast<size_t>(limits_.windows) * kNegatives),
      activations_(device.memory()),
      program_(device) {
  Tape tape(program_, activations_, {nullptr, model_.network->weights()});
  const BatchSource log = log_.source();
  const Batch batch = load_batch(tape, log);
  const Tensor logits = model_.network->logits(batch);
  const Ranker ranker =
      model_.ranker ? model_.ranker->with_prior_weight(model_.prior_weight) : Ranker{};
  const ItemFilter filter{.items = model_.network->model().items, .seen = filter_seen};
  const Tensor scores = final_scores(logits, batch, log, ranker, filter);
  scores_ = scores.value;
  if (targets == Targets::held_out) {
    ranks_ = hyperclr::rank_targets(scores, batch, log.items, {negatives_.data(), kNegatives});
  }
}

Scorer::Scorer(const DeviceModel& model, const Histories& log, std::span<const Query> queries,
               Targets targets)
    : Scorer(model.device, model, room_for_only(log, queries.size()),
             model.network->model().settings.filter_seen, targets) {
  load(log, queries);
}

bool Scorer::has_room(const Histories& log, std::span<const Query> queries) const {
  const LogRoom needed = room_for(log, queries.size());
  return needed.events <= room_.events && needed.windows <= room_.windows &&
         needed.timed == room_.timed && (room_.only == nullptr || room_.only == &log);
}

void Scorer::load(const Histories& log, std::span<const Query> queries) {
  if (!has_room(log, queries)) throw std::length_error("the scorer has no room for these queries");
  windows_ = query_windows(log, queries, model_.network->model().settings.max_len);
  users_.resize(queries.size());
  for (size_t q = 0; q < queries.size(); ++q) {
    users_[q] = queries[q].user;
    windows_[q].user = model_.network->model().row_of(queries[q].known_as);
  }
  log_.write(log);
  log_.start_pass(windows_);
}

template <class Body>
void Scorer::for_each_batch(Body body) {
  const Packed packed = log_.start_pass(windows_);
  for (int32_t batch = 0; batch < packed.batch_count(); ++batch) {
    body(packed.batches[batch], packed.batches[batch + 1] - packed.batches[batch]);
  }
}

std::vector<Rank> Scorer::rank_targets(const DrawNegatives& draw, const Visit& visit,
                                       const Poll& between_batches) {
  found_.resize(windows_.size());
  std::vector<int32_t> negatives(negatives_.size());
  for_each_batch([&](size_t first, size_t count) {
    if (between_batches) between_batches();
    if (draw) {
      for (size_t w = 0; w < count; ++w) {
        draw(users_[first + w], std::span(negatives).subspan(w * kNegatives, kNegatives));
      }
      negatives_.write(negatives);
    }
    program_.run();
    program_.device().download(&found_[first], ranks_, count * sizeof(Rank));
    if (visit) visit_batch(first, count, visit);
  });
  return found_;
}

void Scorer::for_each_query(const Visit& visit) {
  for_each_batch([&](size_t first, size_t count) {
    program_.run();
    visit_batch(first, count, visit);
  });
}

void Scorer::visit_batch(size_t first, size_t count, const Visit& visit) {
  const size_t width = scores_.width;
  std::span scores(scores_.data, count * width);
  if (Device& device = program_.device(); device.is_gpu()) {
    downloaded_.resize(scores.size());
    device.download(downloaded_.data(), scores.data(), scores.size_bytes());
    scores = downloaded_;
  }
  const int32_t items = model_.network->model().items;
  for (size_t w = 0; w < count; ++w) visit(first + w, scores.subspan(w * width, items));
}

}  // namespace hyperclr
