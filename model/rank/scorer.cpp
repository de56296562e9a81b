#include "model/rank/scorer.h"

#include <algorithm>
#include <stdexcept>

namespace hyperclr {
namespace {

BatchLimits limits_for(const Device& device, const Model& model, size_t queries) {
  constexpr int32_t kTokensPerWindow = 12;
  const int32_t windows = Scorer::batch_size(device, model.items(), queries);
  return {std::max<int32_t>(model.settings.max_len, kTokensPerWindow * windows), windows};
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

DeviceModel::DeviceModel(Device& device, const Model& model)
    : on_host(model),
      weights(device, model.weights),
      catalogue(device, model.tables.at(Network::kCandidates).values,
                model.tables.at(Network::kCandidates).width, precision_of(model.settings)),
      prior_offsets(device, model.prior->offsets),
      prior_columns(device, model.prior->columns),
      prior_values(device, model.prior->values),
      transitions(device, *model.transitions),
      blend_by_item(device, as_wide_as_scores(model.blend.by_item, model.items())),
      blend_newest(device, model.blend.newest),
      blend_older(device, model.blend.older),
      blend_repeats(device, model.blend.repeats),
      blend_together(device, model.blend.together) {
  for (const auto& [name, table] : model.tables) {
    if (name == Network::kCandidates) continue;
    tables.emplace(name, Table{table.rows(), table.width, {device, table.values}});
  }
}

ItemGraph DeviceModel::prior() const {
  return {on_host.items(), prior_offsets.data(), prior_columns.data(), prior_values.data()};
}

LogitBlend DeviceModel::blend() const {
  if (on_host.blend.by_item.empty()) return {};
  const bool timed = !on_host.blend.moment.empty();
  return {{blend_by_item.data(), score_width(on_host.items())},
          blend_newest.data(),
          blend_older.data(),
          blend_repeats.data(),
          timed ? blend_together.data() : nullptr,
          timed ? on_host.blend.moment[0] : 0};
}

// Enough to pay for a pass over the item table, unless their scores would pass 64 MiB. The fewest
// have scores no larger than a table of dim 64.
int32_t Scorer::batch_size(const Device& device, int32_t items, size_t queries) {
  const int32_t most = std::clamp((1 << 24) / items, 64, device.is_gpu() ? 1024 : 192);
  return static_cast<int32_t>(std::clamp<size_t>(queries, 1, most));
}

Scorer::Scorer(Device& device, std::shared_ptr<const DeviceModel> model, LogRoom room,
               bool filter_seen, Targets targets)
    : model_(std::move(model)),
      room_(room),
      limits_(limits_for(device, model_->on_host, room.windows)),
      log_(device, room, limits_),
      negatives_(device, static_cast<size_t>(limits_.windows) * kNegatives),
      activations_(device.memory()),
      program_(device) {
  const Model& on_host = model_->on_host;
  const Settings& settings = on_host.settings;
  Tape tape(program_, activations_, {nullptr, model_->weights.data()});
  Network::Tables tables;
  tables.transitions = model_->transitions.matrix();
  for (const auto& [name, table] : model_->tables) {
    tables[name] = tape.constant({table.rows}, {table.values.data(), table.width});
  }
  const int32_t* events = log_.source().items;
  const Batch batch = load_batch(tape, log_.source());
  const auto network = make_network(settings, {on_host.items(), on_host.users});
  const Tensor scores =
      score_items(network->encode(batch, tables), model_->catalogue, batch,
                  {events, filter_seen, model_->prior(), static_cast<float>(settings.prior_weight),
                   model_->blend(), log_.source().times});
  scores_ = scores.value;
  if (targets == Targets::held_out) {
    ranks_ = hyperclr::rank_targets(scores, batch, events, {negatives_.data(), kNegatives});
  }
}

Scorer::Scorer(Device& device, const Model& model, const Histories& log,
               std::span<const Query> queries, Targets targets)
    : Scorer(device, std::make_shared<DeviceModel>(device, model),
             room_for_only(log, queries.size()), model.settings.filter_seen, targets) {
  load(log, queries);
}

bool Scorer::has_room(const Histories& log, std::span<const Query> queries) const {
  const LogRoom needed = room_for(log, queries.size());
  return needed.events <= room_.events && needed.windows <= room_.windows &&
         needed.timed == room_.timed && (room_.only == nullptr || room_.only == &log);
}

void Scorer::load(const Histories& log, std::span<const Query> queries) {
  if (!has_room(log, queries)) throw std::length_error("the scorer has no room for these queries");
  windows_ = query_windows(log, queries, model_->on_host.settings.max_len);
  users_.resize(queries.size());
  for (size_t q = 0; q < queries.size(); ++q) {
    users_[q] = queries[q].user;
    windows_[q].user = model_->on_host.row_of(queries[q].known_as);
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
                                       const std::function<void()>& between_batches) {
  std::vector<Rank> ranks(windows_.size());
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
    program_.device().download(&ranks[first], ranks_, count * sizeof(Rank));
    if (visit) visit_batch(first, count, visit);
  });
  return ranks;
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
  const int32_t items = model_->on_host.items();
  for (size_t w = 0; w < count; ++w) visit(first + w, scores.subspan(w * width, items));
}

}  // namespace hyperclr
