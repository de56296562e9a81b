#include "model/recommend/stages_pool.h"

#include <bit>

namespace hyperclr {

StagesPool::StagesPool(const Model& model, OpenDevice open) : open_(std::move(open)) {
  Worker& first = idle_.emplace_back(open_());
  model_ = std::make_unique<DeviceModel>(*first.device, model);
}

void StagesPool::run(Stages::Plan plan, const Counts* counts, Stages::Call call) {
  constexpr size_t kMostRecorded = 6;
  constexpr int32_t kManyCases = 1024;
  // Sizes are rounded up, so that few plans serve all calls.
  const auto rounded = [](int32_t size) {
    return static_cast<int32_t>(std::bit_ceil<uint32_t>(size));
  };
  call.length = std::min(plan.length, model_->model.items + Proposer::kOwn);
  plan.length = call.length <= Stages::kFromNetwork ? Stages::kFromNetwork : rounded(call.length);
  plan.cases = rounded(std::min(plan.cases, kManyCases));

  std::list<Worker> borrowed;
  std::unique_lock lock(mutex_);
  if (idle_.empty()) idle_.emplace_back(open_());
  borrowed.splice(borrowed.begin(), idle_, idle_.begin());
  lock.unlock();

  auto& [device, recorded] = borrowed.front();
  const auto found = std::ranges::find(recorded, plan, &std::pair<Stages::Plan, Stages>::first);
  if (found != recorded.end()) {
    recorded.splice(recorded.begin(), recorded, found);
  } else {
    if (recorded.size() == kMostRecorded) recorded.pop_back();
    recorded.emplace_front(std::piecewise_construct, std::tuple(plan),
                           std::forward_as_tuple(*device, *model_, plan, counts));
  }
  recorded.front().second.run(call);
  lock.lock();
  idle_.splice(idle_.begin(), borrowed);
}

}  // namespace hyperclr
