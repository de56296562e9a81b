#include "model/train/learner.h"

#include <algorithm>

#include "engine/ops/ranks.h"
#include "kernels/ranks/ranks.h"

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

std::vector<int32_t> rows_of_users(const Settings& settings, const Histories& events) {
  std::vector<int32_t> rows(model_of(settings).needs.user_embeddings ? events.users() : 0);
  for (int32_t user = 0; user < std::ssize(rows); ++user) {
    rows[user] = events.of(user).empty() ? events.users() : user;
  }
  return rows;
}

void add_average_user(Model& model) {
  auto& [width, values] = model.tables.at(Network::kUsers);
  std::vector<double> sums(width);
  int32_t count = 0;
  for (int32_t user = 0; user < model.users; ++user) {
    if (model.lacks_embedding(user)) continue;
    ++count;
    for (int32_t c = 0; c < width; ++c) sums[c] += values[int64_t{user} * width + c];
  }
  for (const double sum : sums) values.push_back(static_cast<float>(sum / count));
}

}  // namespace

Learner::Learner(Device& device, const Settings& settings, const Histories& events, int32_t items,
                 std::span<const float> weights)
    : Learner(device, settings, events,
              build_graphs(events, items, settings, device.host_threads()), weights) {}

Learner::Learner(Device& device, const Settings& settings, const Histories& events, Graphs graphs,
                 std::span<const float> weights)
    : settings_(settings),
      users_(events.users()),
      user_rows_(rows_of_users(settings, events)),
      network_(make_network(settings, {graphs.prior.rows(), users_})),
      sampled_(is_sampled(settings) ? dynamic_cast<SampledNetwork*>(network_.get()) : nullptr),
      windows_(training_windows(events, settings.max_len)),
      prior_(std::make_shared<Sparse>(std::move(graphs.prior))),
      transitions_(std::make_shared<Sparse>(graphs.transitions)),
      graphs_(device, std::move(graphs)),
      log_(device, events, windows_.size(), limits_for(windows_, settings.batch_tokens)),
      negatives_(device, is_sampled(settings) ? stratify(events, prior_->rows(), settings.negatives)
                                              : ItemStrata{}),
      optimizer_(device,
                 weights.empty()
                     ? std::span<const float>(network_->parameters().initial_values(settings.seed))
                     : weights,
                 {.seed = static_cast<uint64_t>(settings.seed),
                  .learning_rate = static_cast<float>(settings.lr)},
                 sampled_ != nullptr ? sampled_->embeddings() : Parameter{}),
      fixed_views_(device, {Step{.seed = static_cast<uint64_t>(settings.seed), .number = -1}}),
      activations_(device.memory()),
      step_(device, settings.cuda_graph),
      tabulate_(device) {
  if (sampled_ != nullptr) {
    sampling_.emplace(device, settings, *sampled_, graphs_, windows_.size(), optimizer_,
                      activations_);
  }
  if (model_of(settings).needs.steps) record_step();
}

void Learner::record_step() {
  Tape tape(step_, activations_, optimizer_.state(), precision_of(settings_));
  const TrainingDraws draws{settings_.loss_targets, static_cast<float>(settings_.loss_decay),
                            static_cast<float>(settings_.time_dropout), negatives_.strata()};
  BatchSource source = log_.source();
  source.max_len = settings_.max_len;
  const Batch batch = load_batch(tape, source, draws);
  SampledNetwork::Reads reads;
  if (sampling_) {
    reads = sampled_->sampled_loss(batch, graphs_, sampling_->stale_tables());
  } else {
    network_->loss(batch, graphs_);
  }
  tape.backward();
  for (NamedRows* named : {&reads.embeddings, &reads.stale}) {
    *named = merge_over_ranks(*named, prior_->rows());
  }
  if (sampling_) sampling_->record_collection(reads.stale);
  optimizer_.record_update(tape, static_cast<float>(settings_.ema), reads.embeddings);
}

const Program& Learner::table_program() {
  tables();
  return tabulate_;
}

const Network::Tables& Learner::tables() {
  if (!tables_.empty()) return tables_;
  Tape tape(tabulate_, activations_, {fixed_views_.data(), optimizer_.averages().data()});
  tables_ = network_->item_tables(tape, graphs_);
  return tables_;
}

int32_t Learner::start_epoch(int32_t epoch, int32_t steps_done) {
  if (step_.stages().empty()) return 0;
  shuffle(windows_, Random(settings_.seed, Draw::shuffle).with(epoch - 1),
          sampling_ ? settings_.sampled_refreshes : 1);
  Packed packed = log_.start_pass(windows_);
  const int32_t steps = packed.batch_count();
  if (sampling_) sampling_->start_pass(windows_, std::move(packed), steps_done);
  const BatchCounts counts{.next_batch = steps_done};
  step_.device().upload(log_.source().counts, &counts, sizeof(counts));
  // A GPU cannot hear that a rank has failed once it waits for that rank's gradients.
  step_.device().ranks().meet();
  return steps;
}

int64_t Learner::events_an_epoch() const {
  int64_t events = 0;
  for (const Window& window : windows_) events += window.length();
  return events;
}

void Learner::step() { sampling_ ? sampling_->run(step_) : step_.run(); }

OptimizerState Learner::save() const {
  OptimizerState state = optimizer_.save();
  if (sampling_) state.stale_tables = sampling_->tables().read();
  return state;
}

void Learner::restore(const OptimizerState& saved) {
  optimizer_.restore(saved);
  if (sampling_) restore_into(sampling_->tables(), saved.stale_tables);
}

float Learner::take_loss() {
  float loss = optimizer_.take_loss();
  step_.device().ranks().sum({&loss, 1});
  return loss;
}

Model Learner::snapshot_of(const std::vector<float>& weights) {
  step_.device().upload(optimizer_.averages().data(), weights.data(),
                        weights.size() * sizeof(float));
  return snapshot();
}

Model Learner::snapshot() {
  tables();
  tabulate_.run();
  Model model{.settings = settings_,
              .weights = optimizer_.averages().read(),
              .prior = prior_,
              .transitions = transitions_,
              .users = users_,
              .user_rows = user_rows_};
  for (const auto& [name, table] : tables_) {
    model.tables[name] = {table.width(),
                          download(tabulate_.device(), table.value.data, table.capacity())};
  }
  if (!user_rows_.empty()) add_average_user(model);
  return model;
}

}  // namespace hyperclr
