#include "model/train/sampling.h"

#include "engine/ops/sampled.h"

namespace hyperclr {

Sampling::Sampling(Device& device, const Settings& settings, const SampledNetwork& network,
                   const DeviceGraphs& graphs, size_t windows, const Optimizer& optimizer,
                   Arena& arena)
    : refreshes_(settings.sampled_refreshes),
      embeddings_(network.embeddings()),
      stale_count_(network.stale_table_count()),
      tables_(device, (stale_count_ + (network.has_stale_gradient() ? 1 : 0)) * embeddings_.size()),
      hidden_users_(device, windows),
      hidden_count_(device, 1),
      opening_(device, /*replay=*/false),
      closing_(device, /*replay=*/false) {
  const Tape::State state{optimizer.state().step, optimizer.state().weights};
  const Indices hidden{{static_cast<int32_t>(windows), hidden_count_.data()}, hidden_users_.data()};
  {
    Tape tape(opening_, arena, state);
    network.refresh(tape, graphs, hidden, stale_tables());
  }
  Tape tape(closing_, arena, state);
  Out late_gradients;
  if (network.has_stale_gradient()) {
    const Tensor collected = tape.constant({embeddings_.rows}, table(stale_count_));
    late_gradients = table(stale_count_ - 1);  // it has served its period
    network.refresh_backward(collected, graphs, hidden, late_gradients);
    tape.zero(collected.value.data, embeddings_.size() * sizeof(float));
  }
  optimizer.record_catch_up(tape, static_cast<float>(settings.ema), late_gradients);
}

Out Sampling::table(int32_t number) const {
  return {tables_.data() + number * embeddings_.size(), embeddings_.width};
}

std::vector<Out> Sampling::stale_tables() const {
  std::vector<Out> tables(stale_count_);
  for (int32_t number = 0; number < stale_count_; ++number) tables[number] = table(number);
  return tables;
}

void Sampling::record_collection(const NamedRows& stale) const {
  if (stale.numbers != nullptr) collect_gradient(stale, table(stale_count_), embeddings_.rows);
}

void Sampling::start_pass(std::span<const Window> windows, Packed packed, int32_t steps_done) {
  users_.resize(windows.size());
  std::ranges::transform(windows, users_.begin(), &Window::user);
  packed_ = std::move(packed);
  period_ = ceil_div(packed_.batch_count(), refreshes_);
  steps_done_ = steps_done;
  hide_users_of_period();
}

void Sampling::run(Program& step) {
  if (steps_done_ % period_ == 0) opening_.run();
  step.run();
  ++steps_done_;
  if (steps_done_ % period_ != 0 && steps_done_ != packed_.batch_count()) return;
  closing_.run();
  hide_users_of_period();
}

void Sampling::hide_users_of_period() {
  const int32_t start = steps_done_ - steps_done_ % period_;
  const int32_t first = packed_.batches[start];
  const int32_t count = packed_.batches[std::min(start + period_, packed_.batch_count())] - first;
  hidden_users_.write(std::span(users_).subspan(first, count));
  hidden_count_.write({&count, 1});
}

}  // namespace hyperclr
