#include "model/train/memory_estimate.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "kernels/processes/processes.h"
#include "model/base/phrase.h"
#include "model/base/stop.h"
#include "model/data/closeness.h"
#include "model/data/graph_sizes.h"
#include "model/rank/scorer.h"
#include "model/train/dry_device.h"
#include "model/train/learner.h"
#include "model/train/ranker_examples.h"

namespace hyperclr {
namespace {

constexpr int64_t kNumber = 4;  // a float, or the number of an item or user
constexpr int64_t kEdge = 2 * kNumber;

Footprint operator+(Footprint a, Footprint b) {
  return {a.log + b.log, a.edges + b.edges, a.tables + b.tables, a.step + b.step};
}

Footprint largest(std::initializer_list<Footprint> phases) {
  return std::ranges::max(phases, {}, &Footprint::total);
}

template <class... T>
int64_t bytes_of(const std::vector<T>&... arrays) {
  return static_cast<int64_t>((std::span(arrays).size_bytes() + ...));
}

int64_t bytes_of(const Histories& events) {
  int64_t bytes = bytes_of(events.offsets);
  Events::for_each_column([&](const char* /*name*/, auto& column) { bytes += bytes_of(column); },
                          events);
  return bytes;
}

// What a learner asks of its device, but for the entries of its graphs.
struct LearnerBytes {
  int64_t step = 0;      // what only a step's size decides
  int64_t stepping = 0;  // in all, until the first snapshot
  Footprint tabulating;
  int64_t stale_tables = 0;  // which a GPU's checkpoint copies
  int64_t model_tables = 0;  // of a snapshot
};

// Records a real learner, so that no network needs a formula of its own.
LearnerBytes dry_run(const Device& real, const Histories& events, int32_t items,
                     const Settings& settings, size_t weights) {
  Histories one_event;
  one_event.items = {0};
  one_event.offsets.assign(events.offsets.size(), 1);
  one_event.offsets.front() = 0;
  const StopScope unbroken([] { return false; });  // it is brief, and no checkpoint is due
  const bool on_gpu = real.is_gpu();
  const int processes = real.processes().size();
  DryDevice device(on_gpu);
  const Buffer<float> unread(device, weights);
  const size_t before = device.bytes_allocated();
  Learner learner(device, settings, events, build_graphs(one_event, items, settings),
                  {unread.data(), weights});
  const auto after = [&](const Program& program) {
    for (const Stage& stage : program.stages()) program.run(stage);
    const size_t untouched = learner.activations().bytes_untouched() +
                             learner.table_memory().bytes_untouched() +
                             device.scratch_arena().bytes_untouched();
    return static_cast<int64_t>(device.bytes_allocated() - before - (on_gpu ? 0 : untouched));
  };
  LearnerBytes bytes{.stepping = after(learner.step_program())};
  bytes.step = static_cast<int64_t>(learner.activations().bytes_held() -
                                    learner.activations().bytes_untouched());
  if (const auto& stale = learner.stale_tables()) {
    bytes.stale_tables = kNumber * static_cast<int64_t>(stale->tables().size());
    after(stale->opening());
    bytes.stepping = after(stale->closing());
  }
  bytes.tabulating = {.tables = after(learner.table_program()) - bytes.step,
                      .step = bytes.step / processes};
  if (learner.table_memory().bytes_held() > 0) {  // then the steps give their pages back
    bytes.tabulating = {.tables = bytes.tabulating.tables - bytes.stale_tables};
  }
  for (const auto& [name, table] : learner.tables()) {
    bytes.model_tables += kNumber * table.rows * table.values.width;
  }
  return bytes;
}

struct GraphBytes {
  Footprint for_steps;
  Footprint kept;  // by a model in training
  int64_t links = 0;
};

GraphBytes graph_bytes(const Histories& events, int32_t items, const Settings& settings) {
  const ModelKind::Needs needs = model_of(settings).needs;
  const auto edges = [&](int32_t most) {
    return estimate_edges(events, items, settings.graph_window, most);
  };
  const LinkLimits limits = link_limits(settings, items);
  const int64_t links = estimate_edges(events, items, limits.window, limits.most);
  const int64_t pruned = needs.ranker ? links
                         : needs.ifdg ? edges(settings.graph_max_neighbours)
                                      : 0;
  const int64_t transitions = needs.transitions ? edges(Settings::kAll) : 0;
  const int64_t incidences =
      (needs.incidence ? 1 : 0) + (needs.incidence_weights ? 1 : 0) + (needs.periods ? 1 : 0);
  const int64_t pairs = incidences > 0 ? count_pairs(events, items) : 0;
  return {{.log = 2 * kNumber * incidences * pairs, .edges = kEdge * (pruned + transitions)},
          {.edges = kEdge * transitions},
          links};
}

std::string gigabytes(int64_t bytes) {
  const double amount = std::max(static_cast<double>(bytes) / 1e9, 0.01);
  return fmt::format("{:.{}f} GB", amount, amount < 10 ? 2 : 1);
}

std::string advice(const Footprint& need, const Settings& settings) {
  const auto keys = [&](std::initializer_list<std::string_view> all) {
    std::vector<std::string_view> read;
    std::ranges::copy_if(all, std::back_inserter(read),
                         [&](auto key) { return reads(model_of(settings), key); });
    return read.empty() ? "" : fmt::format("lower {}", fmt::join(read, " or "));
  };
  // Unless it is sampled, a step has rows for the whole catalogue.
  const std::string step = is_sampled(settings) ? keys({"batch_tokens", "negatives", "dim"})
                                                : keys({"batch_tokens", "dim"});
  std::array<std::pair<int64_t, std::string>, 4> parts{
      {{need.tables, keys({"dim"})},
       {need.edges, keys({"graph.max_neighbours", "graph.window"})},
       {need.step, step},
       {need.log, phrase("shorten the log with `since` or `min_count`")}}};
  std::ranges::sort(parts, std::greater{});
  std::vector<std::string> remedies;
  for (const auto& [bytes, remedy] : parts) {
    if (remedy.empty() || 20 * bytes < need.total()) continue;
    remedies.push_back(fmt::format("{} ({})", remedy, gigabytes(bytes)));
  }
  return fmt::format("{}", fmt::join(remedies, ", or "));
}

// Buffers are sized for the worst batch, and a CPU pays only for the pages that it touches.
int64_t touched(const Footprint& need) { return need.total() - need.step / 4 * 3; }

}  // namespace

MemoryEstimate estimate_memory(const Device& device, const Log& log, const Split& split,
                               const Settings& settings, Extent extent) {
  const Histories& events = split.training;
  const auto items = static_cast<int32_t>(log.item_ids.size());
  const size_t count = make_network(settings, {items, events.users()})->parameters().size();
  const int64_t weights = kNumber * static_cast<int64_t>(count);
  const bool on_gpu = device.is_gpu();

  const LearnerBytes dry = dry_run(device, events, items, settings, count);
  const GraphBytes graphs = graph_bytes(events, items, settings);
  const Footprint learner =
      graphs.for_steps +
      Footprint{.tables = dry.stepping - dry.step, .step = dry.step / device.processes().size()};
  const Footprint held =
      graphs.kept + Footprint{.log = bytes_of(log.histories) + bytes_of(events) +
                                     bytes_of(log.user_ids, log.item_ids, split.valid, split.test,
                                              split.record.roles)};
  const Footprint index{.log = events.size() * int64_t{sizeof(ItemEvents::Event)}};
  const Footprint building = graphs.for_steps + index;
  if (extent == Extent::steps)
    return {held + largest({building, on_gpu ? Footprint{} : learner}),
            on_gpu ? learner : Footprint{}};

  const Footprint validating = graphs.for_steps + dry.tabulating;
  const Footprint model{.tables = weights + dry.model_tables};
  // To catch up, a run holds a second set of weights, and of its events.
  const bool twice = catches_up(log.histories, split.record);
  const Footprint best_weights{.log = twice ? bytes_of(events) : 0,
                               .tables = twice ? 2 * weights : weights};
  const Footprint checkpoint{.tables = 4 * weights + dry.stale_tables};
  const int64_t rows =
      Scorer::limits_for(device, {.settings = settings, .items = items}, split.valid.size())
          .windows;
  const Footprint scorer{.tables = kNumber * items * (rows + settings.dim)};
  // Without the seen filter, each event of a history may add a candidate.
  const int64_t own = settings.filter_seen ? 0 : events.size() / log.histories.users();
  const int64_t each = std::min<int64_t>(Stages::kFromNetwork + own, Stages::kMostCandidates);
  const int64_t candidates =
      std::min<int64_t>(Examples::kMostCandidates, std::ssize(cases_of(split.valid)) * each);
  const Footprint examples{
      .step = settings.blend ? (twice ? 2 : 1) * candidates * int64_t{sizeof(Signals)} : 0};
  const Footprint counts{.log = 2 * kNumber * events.size(),
                         .edges = (kNumber + 2 * int64_t{Links::kNumbers}) * graphs.links,
                         .tables = items * int64_t{sizeof(ItemCounts)}};
  const Footprint ranking = model + best_weights + counts + index + examples;
  if (on_gpu) {
    const Footprint scoring =
        best_weights + scorer + graphs.kept + Footprint{.log = bytes_of(log.histories)};
    return {held + largest({building, best_weights + checkpoint, ranking}), scoring + validating};
  }
  const Footprint training =
      best_weights + largest({learner, validating + scorer, dry.tabulating + model});
  return {held + largest({building, training, ranking + scorer})};
}

void check_memory(const MemoryEstimate& estimate, const Settings& settings, const Device& device,
                  const Note& note, const MemoryLimits& limits) {
  const auto& [host, gpu] = estimate;
  const auto check = [&](const Footprint& need, int64_t counted, int64_t limit, const char* whose,
                         int copies = 1) {
    if (counted / 10 * 9 <= limit / copies) return;
    const std::string each =
        copies > 1 ? fmt::format(" for each of its {} ranks on this machine", copies) : "";
    throw std::runtime_error(fmt::format("the run needs about {} of memory{}, but {} {}; {}",
                                         gigabytes(need.total()), each, whose, gigabytes(limit),
                                         advice(need, settings)));
  };
  const int local_processes = device.processes().place().local_size;
  check(host, touched(host), limits.machine, "this machine has", local_processes);
  check(host, touched(host), limits.container, "its container allows", local_processes);
  check(host, host.total(), limits.address_space, "ulimit allows");  // it counts untouched pages
  if (!device.is_gpu()) return note("Memory: about " + gigabytes(host.total()));
  // An earlier run on this device has left its scratch memory for this one.
  const size_t room = std::min<size_t>(device.free_bytes(), MemoryLimits::kNone / 2) +
                      device.scratch_arena().bytes_held();
  check(gpu, touched(gpu), static_cast<int64_t>(room), "the GPU has room for");
  note(fmt::format("Memory: about {}, and {} on the GPU", gigabytes(host.total()),
                   gigabytes(gpu.total())));
}

}  // namespace hyperclr
