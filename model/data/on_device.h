// The data's copies in device memory.
#pragma once

#include <utility>

#include "engine/buffer.h"
#include "engine/ops/batch.h"
#include "engine/ops/graph.h"
#include "model/data/graphs.h"
#include "model/data/windows.h"

namespace hyperclr {

class DeviceSparse {
 public:
  DeviceSparse(Device& device, const Sparse& matrix)
      : offsets_(device, matrix.offsets),
        columns_(device, matrix.columns),
        values_(device, matrix.values) {
    for (int32_t r = 0; r < matrix.rows(); ++r)
      longest_ = std::max(longest_, matrix.offsets[r + 1] - matrix.offsets[r]);
  }

  ItemGraph graph() const { return {rows(), offsets_.data(), columns_.data(), values_.data()}; }
  Segments segments() const {
    return {{rows()},
            offsets_.data(),
            columns_.data(),
            static_cast<int64_t>(columns_.size()),
            longest_};
  }
  SparseMatrix matrix() const { return {segments(), values_.data()}; }

 private:
  int32_t rows() const { return static_cast<int32_t>(offsets_.size() - 1); }

  Buffer<int64_t> offsets_;
  Buffer<int32_t> columns_;
  Buffer<float> values_;
  int64_t longest_ = 0;
};

class DeviceGraphs {
 public:
  // Frees each graph on the host as soon as the device has it.
  DeviceGraphs(Device& device, Graphs graphs)
      : items_of_user_(device, std::exchange(graphs.items_of_user, {})),
        users_of_item_(device, std::exchange(graphs.users_of_item, {})),
        first_edges_(device, graphs.first_edges),
        ifdg_(device, std::exchange(graphs.ifdg, {})),
        popularity_(device, graphs.popularity),
        transitions_(device, std::exchange(graphs.transitions, {})),
        period_starts_(device, graphs.period_starts) {
    for (const auto& [items_of_user, users_of_item] : graphs.periods) {
      periods_.emplace_back(DeviceSparse(device, items_of_user),
                            DeviceSparse(device, users_of_item));
    }
  }

  // The hyperedges of the users in training hold their targets, so they are hidden.
  HypergraphRounds hypergraph(const Settings& settings, Indices in_training = {}) const {
    return {
        .incidence = {items_of_user_.segments(), users_of_item_.segments(), first_edges_.data()},
        .hidden = settings.hypergraph_hide_batch ? in_training : Indices{},
        .count = settings.hypergraph_layers,
        .use_library = settings.hypergraph_kernel == Settings::HypergraphKernel::cusparse};
  }
  ItemGraph ifdg() const { return ifdg_.graph(); }

  SparseMatrix items_of_user() const { return items_of_user_.matrix(); }
  SparseMatrix users_of_item() const { return users_of_item_.matrix(); }
  SparseMatrix popularity() const { return popularity_.matrix(); }
  SparseMatrix transitions() const { return transitions_.matrix(); }
  Out period_starts() const {
    return {period_starts_.data(), static_cast<int32_t>(periods_.size())};
  }
  Incidence period(int32_t number) const {
    return {periods_[number].first.segments(), periods_[number].second.segments()};
  }

 private:
  DeviceSparse items_of_user_;
  DeviceSparse users_of_item_;
  Buffer<int32_t> first_edges_;
  DeviceSparse ifdg_;
  DeviceSparse popularity_;
  DeviceSparse transitions_;
  Buffer<float> period_starts_;
  std::vector<std::pair<DeviceSparse, DeviceSparse>> periods_;
};

struct LogRoom {
  size_t events;
  bool timed;
  size_t windows;
  bool with_kinds = false;
  const Histories* only = nullptr;  // the one log that it is for, if there will be no other
};

inline LogRoom room_for(const Histories& histories, size_t windows) {
  return {histories.items.size(), histories.timed(), windows, has_kinds(histories)};
}

// A CPU reads these histories in place, so they must outlive whatever is given the room.
inline LogRoom room_for_only(const Histories& histories, size_t windows) {
  LogRoom room = room_for(histories, windows);
  room.only = &histories;
  return room;
}

// A log's events, and the plan of one pass over some windows of it.
class DeviceLog {
 public:
  DeviceLog(Device& device, LogRoom room, BatchLimits limits)
      : limits_(limits),
        in_place_(device.is_gpu() ? nullptr : room.only),
        items_(device, in_place_ == nullptr ? room.events : 0),
        times_(device, room.timed ? items_.size() : 0),
        kinds_(device, room.with_kinds ? room.events : 0),
        windows_(device, room.windows),
        tokens_before_(device, room.windows + 1),
        batches_(device, room.windows + 1),
        counts_(device, 1) {}
  DeviceLog(Device& device, const Histories& histories, size_t window_count, BatchLimits limits)
      : DeviceLog(device, room_for_only(histories, window_count), limits) {
    write(histories);
  }

  // Replaces the events. There must be room for them.
  void write(const Histories& histories) {
    if (kinds_.size() > 0) kinds_.write(kinds_of(histories));
    if (&histories == in_place_) return;
    items_.write(histories.items);
    times_.write(histories.times);
  }

  BatchSource source() const {
    BatchSource source{
        items_.data(),  times_.data(),  {windows_.data(), tokens_before_.data(), batches_.data()},
        counts_.data(), limits_.tokens, limits_.windows};
    source.kinds = kinds_.data();
    if (in_place_ != nullptr) {
      source.items = in_place_->items.data();
      source.times = in_place_->times.empty() ? nullptr : in_place_->times.data();
    }
    return source;
  }

  // From now on, each run of a program that loads a batch gets the next batch of these windows.
  Packed start_pass(std::span<const Window> windows) {
    Packed packed = pack(windows, limits_);
    windows_.write(windows);
    tokens_before_.write(packed.tokens_before);
    batches_.write(packed.batches);
    go_to_batch(0);
    return packed;
  }
  void go_to_batch(int32_t number) {
    const BatchCounts counts{.next_batch = number};
    counts_.write({&counts, 1});
  }

 private:
  BatchLimits limits_;
  const Histories* in_place_;
  Buffer<int32_t> items_;
  Buffer<int64_t> times_;
  Buffer<uint8_t> kinds_;
  Buffer<Window> windows_;
  Buffer<int64_t> tokens_before_;
  Buffer<int32_t> batches_;
  Buffer<BatchCounts> counts_;
};

}  // namespace hyperclr
