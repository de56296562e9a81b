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

Scorer::Scorer(Device& device, DeviceModel model, LogRoom room, bool filter_seen, Task task)
    : model_(std::move(model)),
      room_(room),
      limits_(limits_for(device, model_.network->model(), room.windows)),
      log_(device, room, limits_),
      negatives_(device, static_cast<size_t>(limits_.windows) * kNegatives),
      activations_(device.memory()),
      program_(device) {
  Tape tape(program_, activations_, {nullptr, model_.network->weights()},
            task.for_choices ? model_.network->model().settings.precision.value : Precision::fp32);
  const BatchSource log = log_.source();
  const Batch batch = load_batch(tape, log);
  const Tensor logits = model_.network->logits(batch);
  const Ranker ranker =
      model_.ranker ? model_.ranker->with_prior_weight(model_.prior_weight) : Ranker{};
  const ItemFilter filter{.items = model_.network->model().items, .seen = filter_seen};
  const Tensor scores = final_scores(logits, batch, log, ranker, filter);
  scores_ = scores.value;
  if (task.listed > 0) best_ = best_items(scores, std::min(task.listed, filter.items));
  if (task.ranks) {
    ranks_ = hyperclr::rank_targets(scores, batch, log.items, {negatives_.data(), kNegatives});
  }
}

Scorer::Scorer(const DeviceModel& model, const Histories& log, std::span<const Query> queries,
               Task task)
    : Scorer(model.device, model, room_for_only(log, queries.size()),
             model.network->model().settings.filter_seen, task) {
  load(log, queries);
}

bool Scorer::has_room(const Histories& log, std::span<const Query> queries) const {
  const LogRoom needed = room_for(log, queries.size());
  return needed.events <= room_.events && needed.windows <= room_.windows &&
         needed.timed == room_.timed && (room_.only == nullptr || room_.only == &log);
}

void Scorer::load(const Histories& log, std::span<const Query> queries) {
  if (!has_room(log, queries)) throw std::length_error("the scorer has no room for these queries");
  std::vector<Window> windows =
      query_windows(log, queries, model_.network->model().settings.max_len);
  users_.resize(queries.size());
  for (size_t q = 0; q < queries.size(); ++q) {
    users_[q] = queries[q].user;
    windows[q].user = model_.network->model().row_of(queries[q].known_as);
  }
  log_.write(log);
  batches_ = log_.start_pass(windows).batches;
}

template <class Body>
void Scorer::for_each_batch(Body body) {
  log_.go_to_batch(0);
  for (size_t batch = 0; batch + 1 < batches_.size(); ++batch) {
    body(batches_[batch], batches_[batch + 1] - batches_[batch]);
  }
}

std::vector<Rank> Scorer::rank_targets(const DrawNegatives& draw, const VisitList& visit,
                                       const Poll& between_batches) {
  found_.resize(users_.size());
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
    if (visit) visit_lists(first, count, visit);
  });
  return found_;
}

void Scorer::visit_lists(size_t first, size_t count, const VisitList& visit) {
  const auto entries = download(program_.device(), best_.data, count * best_.width);
  std::vector<Recommendation> list;
  for (size_t w = 0; w < count; ++w) {
    list.clear();
    for (const auto [item, score] : std::span(entries).subspan(w * best_.width, best_.width)) {
      if (item >= 0) list.push_back({item, score});
    }
    visit(first + w, list);
  }
}

void Scorer::for_each_query(const Visit& visit) {
  const size_t width = scores_.width;
  const int32_t items = model_.network->model().items;
  for_each_batch([&](size_t first, size_t count) {
    program_.run();
    std::span scores(scores_.data, count * width);
    if (Device& device = program_.device(); device.is_gpu()) {
      downloaded_.resize(scores.size());
      device.download(downloaded_.data(), scores.data(), scores.size_bytes());
      scores = downloaded_;
    }
    for (size_t w = 0; w < count; ++w) visit(first + w, scores.subspan(w * width, items));
  });
}

}  // namespace hyperclr
