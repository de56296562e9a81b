#include "model/run/consistency.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "kernels/ranking/blend.h"
#include "model/base/text.h"
#include "model/data/read/event_types.h"
#include "model/networks/network.h"

namespace hyperclr {
namespace {

constexpr int64_t kFarthest = INT64_MAX / 4;  // so that a difference of times cannot overflow

void expect(bool holds, std::string_view name) {
  if (!holds) throw std::runtime_error(fmt::format("{} does not fit the run", excerpt(name)));
}

template <class T>
bool all_within(const auto& values, T least, T most) {
  bool within = true;  // with no early exit, so that it compiles to SIMD
  for (const T value : values) within &= value >= least && value <= most;
  return within;
}

void check_offsets(std::span<const int64_t> offsets, size_t rows, size_t entries,
                   const std::string& name) {
  expect(offsets.size() == rows + 1 && offsets.front() == 0 && std::ranges::is_sorted(offsets) &&
             std::cmp_equal(offsets.back(), entries),
         name);
}

void check_item_graph(const Sparse& graph, int32_t items, const std::string& name) {
  check_offsets(graph.offsets, items, graph.columns.size(), name + ".offsets");
  expect(all_within(graph.columns, 0, items - 1), name + ".columns");
  expect(graph.values.size() == graph.columns.size(), name + ".values");
}

void check_blend(const BlendTables& blend, size_t items, size_t edges) {
  if (blend.by_item.empty()) return;
  expect(blend.by_item.size() == LogitBlend::kItemRows * items, "blend.by_item");
  expect(blend.newest.size() == edges, "blend.newest");
  expect(blend.older.size() == edges, "blend.older");
  expect(blend.repeats.size() == Repeat::kSignals, "blend.repeats");
  expect(blend.moment.empty() || blend.together.size() == edges, "blend.together");
}

// Only the network knows its tables. So it records them for a toy log, and computes nothing.
void check_tables(const Model& model) {
  constexpr NetworkSize kToy{.items = 2, .users = 1};
  Histories toy;
  toy.items = {0, 1};
  toy.end_user();
  const auto network = make_network(model.settings, kToy);
  const auto cpu = open_cpu(1);
  const DeviceGraphs graphs(*cpu, build_graphs(toy, kToy.items, model.settings));
  Arena arena(cpu->memory());
  Program program(*cpu);
  Tape tape(program, arena, {nullptr, arena.take<float>(network->parameters().size())});
  const Network::Tables tables = network->item_tables(tape, graphs);

  expect(model.tables.size() == tables.size(), "tables");
  for (const auto& [name, table] : tables) {
    const Axis axis = network->axis_of(name);
    const size_t rows = axis == Axis::items   ? model.items
                        : axis == Axis::users ? model.users + size_t{1}
                                              : table.rows.capacity;
    const auto stored = model.tables.find(name);
    expect(stored != model.tables.end() && stored->second.width == table.width() &&
               stored->second.values.size() == rows * table.width(),
           "tables." + name);
  }
}

}  // namespace

void check_user_ids(std::span<const std::string> ids) {
  expect(!ids.empty() && std::ranges::all_of(ids, is_printable), "users");
}

void check_histories(const Log& log) {
  const Histories& histories = log.histories;
  check_offsets(histories.offsets, log.user_ids.size(), histories.items.size(), "offsets");
  expect(all_within(histories.items, 0, static_cast<int32_t>(log.item_ids.size()) - 1), "items");
  const auto check_length = [&](const char* name, const auto& column) {
    expect(column.empty() || std::ssize(column) == histories.size(), name);
  };
  Events::for_each_column(check_length, histories);
  expect(all_within(histories.times, -kFarthest, kFarthest), "times");
  const std::vector<std::string>& types = log.type_names();
  expect(types.size() <= kMaxEventTypes &&
             std::ranges::all_of(types, [](auto& name) { return type_name(name) == name; }) &&
             all_within<size_t>(histories.types, 0, types.size()),
         "types");
  expect(all_within(histories.quantities, -1e10F, 1e10F), "quantities");
}

void check_split(const SplitRecord& split, const Histories& histories) {
  expect(split.kind >= SplitKind::last && split.kind <= SplitKind::given, "kind");
  expect(split.roles.size() == histories.items.size(), "roles");
  expect(all_within(split.roles, Role::training, Role::input), "roles");
}

void check_model(const Model& model, const Log& log) {
  const ModelKind::Needs& needs = model_of(model.settings).needs;
  const auto items = static_cast<int32_t>(log.item_ids.size());
  if (!model.blend.by_item.empty() || model.prior->offsets != Sparse().offsets) {
    check_item_graph(*model.prior, items, "prior");
  }
  expect(model.counts || !model_of(model.settings).rule, "counts.items");
  if (needs.transitions) check_item_graph(*model.transitions, items, "transitions");
  expect(std::cmp_equal(model.user_rows.size(), needs.user_embeddings ? model.users : 0) &&
             all_within(model.user_rows, 0, model.users),
         "user_rows");
  check_blend(model.blend, items, model.prior->columns.size());
  check_tables(model);
}

void check_counts(const Counts& counts, int32_t items) {
  const Links& links = counts.links;
  expect(std::ssize(counts.items) == items, "counts.items");
  expect(std::ssize(counts.trends) == items && all_within(counts.trends, 0.F, 1.F),
         "counts.trends");
  expect(counts.follow_rates.size() == Counts().follow_rates.size(), "counts.follow_rates");
  expect(counts.now >= -kFarthest && counts.now <= kFarthest && counts.horizon > 0, "counts.times");
  check_offsets(links.offsets, items, links.columns.size(), "links.offsets");
  expect(all_within(links.columns, 0, items - 1), "links.columns");
  constexpr uint16_t kLargestFinite = 0x7f7f;
  expect(links.values.size() == links.columns.size() * Links::kNumbers &&
             all_within<uint16_t>(links.values, 0, kLargestFinite),
         "links.values");
  const auto& [lines, weights, of_item] = counts.baskets;
  check_offsets(lines.offsets, weights.size(), lines.columns.size(), "baskets.offsets");
  expect(all_within(lines.columns, 0, items - 1), "baskets.items");
  expect(all_within(weights, 0.F, 1.F), "baskets.weights");
}

void check_ranker(const Ranker& ranker, const std::string& name) {
  expect(ranker.weights.size() == RankerNetwork().parameters().size() &&
             ranker.centres.size() == Signals::kCount && ranker.scales.size() == Signals::kCount &&
             ranker.lessons >= 0 && ranker.lessons < INT64_MAX / 2,
         name);
}

void check_nights(std::span<const double> sums) {
  expect(sums.size() == 7 && sums[0] >= 1 && all_within(sums, -1e9, 1e9), "nights");
}

void check_state(const TrainingState& state) {
  const auto& [settings, weights, epochs, best_epoch, fitted, focused, caught_up, is_warm,
               knows_training, rankers, pass, optimizer] = state;
  expect(best_epoch >= (fitted ? 1 : 0) && best_epoch <= std::ssize(epochs), "best_epoch");
  expect(best_epoch == 0 || !weights.empty(), "best_weights");
  expect(pass.epoch >= 1 && (fitted || pass.epoch <= std::ssize(epochs) + 1) && pass.steps >= 0,
         "pass");
  expect(caught_up.empty() || (fitted && caught_up.size() == weights.size()), "caught_up");
  expect(optimizer.steps >= 0 && optimizer.steps < INT64_MAX / 2, "steps");
  expect(all_within<int64_t>(optimizer.row_steps, 0, optimizer.steps), "row_steps");
}

}  // namespace hyperclr
