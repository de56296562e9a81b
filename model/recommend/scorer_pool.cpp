#include "model/recommend/scorer_pool.h"

#include <bit>

namespace hyperclr {

ScorerPool::ScorerPool(const Model& model, OpenDevice open) : open_(std::move(open)) {
  Worker& first = idle_.emplace_back(open_());
  model_ = std::make_unique<DeviceModel>(*first.device, model);
}

void ScorerPool::score(const Histories& histories, std::span<const Query> queries, bool filter_seen,
                       const Scorer::Visit& visit) {
  constexpr size_t kFewestEvents = 1 << 14;
  if (queries.empty()) return;

  std::list<Worker> borrowed;
  std::unique_lock lock(mutex_);
  if (idle_.empty()) idle_.emplace_back(open_());
  borrowed.splice(borrowed.begin(), idle_, idle_.begin());
  lock.unlock();

  std::optional<Scorer>& scorer = borrowed.front().by_filter[filter_seen ? 1 : 0];
  if (!scorer || !scorer->has_room(histories, queries)) {
    LogRoom room = room_for(histories, queries.size());
    room.events = std::bit_ceil(std::max(room.events, kFewestEvents));
    scorer.emplace(*borrowed.front().device, *model_, room, filter_seen,
                   Scorer::Task{.ranks = false});
  }
  scorer->load(histories, queries);
  scorer->for_each_query(visit);

  lock.lock();
  idle_.splice(idle_.begin(), borrowed);
}

}  // namespace hyperclr
