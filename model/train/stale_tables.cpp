#include "model/train/stale_tables.h"

#include "model/networks/graph_views.h"

namespace hyperclr {

StaleTables::StaleTables(Device& device, const Settings& settings, ItemLayers layers,
                         const DeviceGraphs& graphs, size_t windows, const Optimizer& optimizer,
                         Arena& arena)
    : refreshes_(settings.sampled_refreshes),
      embeddings_(layers.encoder.table()),
      view_layers_(layers.views.stale_table_count()),
      tables_(device,
              (view_layers_ + (settings.hypergraph_layers > 0 ? 2 : 0)) * embeddings_.size()),
      hidden_users_(device, windows),
      hidden_count_(device, 1),
      opening_(device, settings.cuda_graph),
      closing_(device, settings.cuda_graph) {
  const Tape::State state{optimizer.state().step, optimizer.state().weights};
  const Indices hidden{{static_cast<int32_t>(windows), hidden_count_.data()}, hidden_users_.data()};
  const HypergraphRounds rounds = graphs.hypergraph(settings, hidden);
  {
    Tape tape(opening_, arena, state, settings.precision);
    const Tensor items = layers.encoder(tape);
    layers.views.refresh(items, graphs.ifdg(), view_layers());
    if (rounds.count > 0) store_rounds(items, rounds, /*transposed=*/false, convolutions());
  }
  Tape tape(closing_, arena, state);
  Out late_gradients;
  if (rounds.count > 0) {
    const Tensor collected = tape.constant({embeddings_.rows}, collected_gradient());
    late_gradients = convolutions();  // the period is over, so this memory is free
    store_rounds(collected, rounds, /*transposed=*/true, late_gradients);
    tape.zero(collected.value.data, embeddings_.size() * sizeof(float));
  }
  optimizer.record_catch_up(tape, static_cast<float>(settings.ema), late_gradients);
}

Out StaleTables::table(int32_t number) const {
  return {tables_.data() + number * embeddings_.size(), embeddings_.width};
}

std::vector<Out> StaleTables::view_layers() const {
  std::vector<Out> tables(view_layers_);
  for (int32_t number = 0; number < view_layers_; ++number) tables[number] = table(number);
  return tables;
}

void StaleTables::start_pass(std::span<const Window> windows, Packed packed, int32_t steps_done) {
  users_.resize(windows.size());
  std::ranges::transform(windows, users_.begin(), &Window::user);
  packed_ = std::move(packed);
  period_ = ceil_div(packed_.batch_count(), refreshes_);
  steps_done_ = steps_done;
  hide_users_of_period();
}

void StaleTables::run(Program& step) {
  if (steps_done_ % period_ == 0) opening_.run();
  step.run();
  ++steps_done_;
  if (steps_done_ % period_ != 0 && !pass_is_over()) return;
  closing_.run();
  hide_users_of_period();
}

void StaleTables::hide_users_of_period() {
  const int32_t start = steps_done_ - steps_done_ % period_;
  const int32_t first = packed_.batches[start];
  const int32_t count = packed_.batches[std::min(start + period_, packed_.batch_count())] - first;
  hidden_users_.write(std::span(users_).subspan(first, count));
  hidden_count_.write({&count, 1});
}

}  // namespace hyperclr
