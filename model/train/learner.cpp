#include "model/train/learner.h"

#include <algorithm>

#include "engine/ops/dense.h"
#include "kernels/common/huge_pages.h"
#include "kernels/processes/processes.h"
#include "model/train/item_sources.h"

namespace hyperclr {
namespace {

// No more tokens than there are, and as many windows as the shortest ones would need to fill them.
BatchLimits limits_for(std::vector<Window> windows, int32_t tokens) {
  std::ranges::sort(windows, {}, [](const Window& window) { return window.length(); });
  const std::vector<int64_t> before = pack(windows, {tokens, tokens}).tokens_before;
  const auto fitting = std::ranges::upper_bound(before, tokens) - before.begin() - 1;
  return {static_cast<int32_t>(std::min<int64_t>(tokens, before.back())),
          static_cast<int32_t>(fitting)};
}

// For a shorter pass, the average of the weights reaches back one such pass, and the stale tables
// are renewed after as many steps as ever.
std::vector<Window> windows_for(const Histories& events, std::span<const int32_t> gaps,
                                const Lessons& lessons, Settings& settings) {
  std::vector<Window> all = training_windows(events, settings.max_len, gaps);
  if (lessons.learned.empty()) return all;
  std::vector<Window> fresh = with_new_targets(all, gaps, lessons.learned);
  if (fresh.empty()) fresh = {all.front()};  // a step cannot be recorded for none
  const double share =
      static_cast<double>(count_tokens(fresh)) / static_cast<double>(count_tokens(all));
  settings.ema = std::max(1 - (1 - settings.ema) / share, 0.);
  settings.sampled_refreshes = static_cast<int32_t>(std::ceil(settings.sampled_refreshes * share));
  return fresh;
}

std::vector<int32_t> rows_of_users(const Settings& settings, const Histories& events) {
  std::vector<int32_t> rows(model_of(settings).needs.user_embeddings ? events.users() : 0);
  for (int32_t user = 0; user < std::ssize(rows); ++user) {
    rows[user] = events.of(user).empty() ? events.users() : user;
  }
  return rows;
}

ItemTable item_table_of(const Network& network, const Settings& settings) {
  const std::optional<ItemLayers> layers = network.item_layers();
  if (!layers) return {};
  return {.parameter = layers->encoder.table(),
          .pace = static_cast<float>(settings.items_pace),
          .row_wise = is_sampled(settings)};
}

std::vector<float> average_user(const Model& model, const std::vector<float>& table, size_t width) {
  std::vector<double> sums(width);
  int32_t count = 0;
  for (int32_t user = 0; user < model.users; ++user) {
    if (model.lacks_embedding(user)) continue;
    ++count;
    for (size_t c = 0; c < width; ++c) sums[c] += table[user * width + c];
  }
  for (double& sum : sums) sum /= count;
  return {sums.begin(), sums.end()};
}

void copy_weights(Device& device, const Buffer<float>& from, const Buffer<float>& to) {
  constexpr int32_t kWidth = Parameters::kAlignment;
  const Rows rows{static_cast<int32_t>(from.size() / kWidth)};
  device.run(only({rows, {from.data(), kWidth}, {{to.data(), kWidth}}}));
}

}  // namespace

Learner::Learner(Device& device, const Settings& settings, const Histories& events, int32_t items,
                 std::span<const float> weights)
    : Learner(device, settings, events,
              build_graphs(events, items, settings, device.host_threads()), weights) {}

Learner::Learner(Device& device, const Settings& settings, const Histories& events, Graphs graphs,
                 std::span<const float> weights, const Lessons& lessons)
    : outline_{.settings = settings,
               .items = graphs.items,
               .users = events.users(),
               .transitions = std::make_shared<Sparse>(graphs.transitions),
               .protocol = lessons.protocol,
               .popularity = popularity_of(events, graphs.items),
               .user_rows = rows_of_users(settings, events)},
      network_(make_network(settings, {outline_.items, outline_.users})),
      listed_(is_sampled(settings) ? network_->item_layers() : std::nullopt),
      gaps_(target_gaps(events, lessons.protocol)),
      settings_(settings),
      windows_(windows_for(events, gaps_, lessons, settings_)),
      graphs_(device, std::move(graphs)),
      log_(device, events, windows_.size(), limits_for(windows_, settings.batch_tokens)),
      device_gaps_(device, gaps_),
      negatives_(device, is_sampled(settings) ? stratify(events, outline_.items, settings.negatives)
                                              : ItemStrata{}),
      optimizer_(device,
                 weights.empty()
                     ? std::span<const float>(network_->parameters().initial_values(settings.seed))
                     : weights,
                 {.seed = static_cast<uint64_t>(settings.seed),
                  .learning_rate = static_cast<float>(settings_.lr)},
                 item_table_of(*network_, settings)),
      fixed_views_(device, {Step{.seed = static_cast<uint64_t>(settings.seed), .number = -1}}),
      activations_(device.memory()),
      table_memory_(device.memory()),
      step_(device, settings.cuda_graph),
      tabulate_(device),
      kept_(device, 0),
      users_(device, 0) {
  if (listed_) {
    stale_.emplace(device, settings_, *listed_, graphs_, windows_.size(), optimizer_, activations_);
  }
  if (model_of(settings).needs.steps) record_step();
}

void Learner::record_step() {
  Tape tape(step_, activations_, optimizer_.state(), settings_.precision);
  const TrainingDraws draws{settings_.loss_targets, static_cast<float>(settings_.loss_decay),
                            static_cast<float>(settings_.time_dropout), negatives_.strata()};
  BatchSource source = log_.source();
  source.max_len = settings_.max_len;
  source.gaps = gaps_.empty() ? nullptr : device_gaps_.data();
  const Batch batch = load_batch(tape, source, draws);
  const auto differentiate = [&](ItemSource& items) {
    network_->loss(items, graphs_);
    tape.backward();
  };
  NamedRows listed_rows;
  if (stale_) {
    ListedItems items(batch, settings_, graphs_, *stale_);
    differentiate(items);
    listed_rows = items.finish();
  } else {
    AllItems items(batch, settings_, graphs_);
    differentiate(items);
  }
  optimizer_.record_update(tape, static_cast<float>(settings_.ema), listed_rows);
}

// With few weights, that is not worth the page faults.
bool Learner::takes_turns() const {
  constexpr size_t kManyWeights = size_t{1} << 23;
  return stale_ && !step_.device().is_gpu() && optimizer_.averages().size() >= kManyWeights;
}

const Program& Learner::table_program() {
  tables();
  return tabulate_;
}

const DeviceNetwork::Tables& Learner::tables() {
  if (!tables_.empty()) return tables_;
  Tape tape(tabulate_, takes_turns() ? table_memory_ : activations_,
            {fixed_views_.data(), optimizer_.averages().data()});
  for (const auto& [name, table] : network_->item_tables(tape, graphs_)) {
    tables_[name] = {table.rows.capacity, table.value};
    if (name != Network::kUsers) continue;
    users_ = {tabulate_.device(), table.capacity() + table.width()};
    tables_[name] = {table.rows.capacity + 1, {users_.data(), table.width()}};
    store(table, tables_[name].values);
  }
  return tables_;
}

int32_t Learner::start_epoch(int32_t epoch, int32_t steps_done) {
  if (step_.stages().empty()) return 0;
  table_memory_.give_back_pages();
  shuffle(windows_, Random(settings_.seed, Draw::shuffle).with(epoch - 1),
          stale_ ? settings_.sampled_refreshes : 1);
  Packed packed = log_.start_pass(windows_);
  const int32_t steps = packed.batch_count();
  if (stale_) stale_->start_pass(windows_, std::move(packed), steps_done);
  log_.go_to_batch(steps_done);
  // A GPU cannot hear that a process has failed once it waits for that process's gradients.
  step_.device().processes().meet();
  return steps;
}

int64_t Learner::events_an_epoch() const { return count_tokens(windows_); }

void Learner::step() { stale_ ? stale_->run(step_) : step_.run(); }

OptimizerState Learner::save() const {
  OptimizerState state = optimizer_.save();
  if (stale_) state.stale_tables = stale_->tables().on_host();
  return state;
}

void Learner::restore(const OptimizerState& saved) {
  if (saved.steps == 0) return;
  optimizer_.restore(saved);
  if (stale_) restore_into(stale_->tables(), saved.stale_tables);
}

float Learner::take_loss() {
  float loss = optimizer_.take_loss();
  step_.device().processes().sum({&loss, 1});
  return loss;
}

void Learner::keep(std::vector<float>& best) {
  if (!step_.device().is_gpu()) {
    best = weights();
    return;
  }
  if (kept_.size() == 0) kept_ = {step_.device(), optimizer_.averages().size()};
  copy_weights(step_.device(), optimizer_.averages(), kept_);
}

void Learner::fetch_kept(std::vector<float>& best) const {
  if (kept_.size() > 0) best = kept_.read();
}

void Learner::adopt(std::vector<float>& best) {
  fetch_kept(best);
  if (kept_.size() > 0) return copy_weights(step_.device(), kept_, optimizer_.averages());
  step_.device().upload(optimizer_.averages().data(), best.data(), best.size() * sizeof(float));
}

void Learner::tabulate() {
  if (stale_ && stale_->pass_is_over() && takes_turns()) {
    give_back_pages(stale_->tables().data(), stale_->tables().size() * sizeof(float));
    activations_.give_back_pages();
  }
  tables();
  tabulate_.run();
  if (outline_.user_rows.empty()) return;
  const Out table = tables_.at(Network::kUsers).values;
  const std::vector<float> average = average_user(outline_, users_.read(), table.width);
  tabulate_.device().upload(table[outline_.users], average.data(), table.width * sizeof(float));
}

DeviceModel Learner::on_device() {
  tabulate();
  Device& device = tabulate_.device();
  return {device, outline_,
          std::make_shared<DeviceNetwork>(device, outline_, optimizer_.averages().data(), tables_,
                                          graphs_.transitions())};
}

void Learner::renew(const DeviceModel& model) {
  tabulate();
  model.network->repack(model.device);
}

Model Learner::snapshot() {
  tabulate();
  return download_model();
}

Model Learner::last_snapshot() {
  tabulate();
  if (tabulate_.device().is_gpu()) return download_model();
  // A table without an axis, such as the starts of periods, may lie in the graphs' memory.
  const auto has_axis = [&](const auto& table) {
    return network_->axis_of(table.first) != Axis::none;
  };
  if (std::ranges::all_of(tables_, has_axis)) graphs_ = {tabulate_.device(), Graphs{}};
  return download_model();
}

Model Learner::download_model() const {
  Model model = outline_;
  model.weights = weights();
  for (const auto& [name, table] : tables_) {
    const auto& [rows, values] = table;
    model.tables[name] = {
        values.width, download(tabulate_.device(), values.data, size_t{1} * rows * values.width)};
  }
  return model;
}

}  // namespace hyperclr
