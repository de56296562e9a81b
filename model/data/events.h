// Events, held as columns. Code that copies, reorders, drops or stores events goes through these
// functions, so that it carries every column.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

namespace hyperclr {

// values[i] becomes what values[order[i]] was.
template <class T>
void reorder(std::span<T> values, std::span<const uint32_t> order) {
  const std::vector<T> old(values.begin(), values.begin() + std::ssize(order));
  for (size_t i = 0; i < order.size(); ++i) values[i] = old[order[i]];
}

// Each column but the items is empty if the log lacks it.
struct Events {
  std::vector<int32_t> items;
  std::vector<int64_t> times;  // microseconds since 1970
  // In each of these, 0 is unknown.
  std::vector<uint8_t> types;     // see Log::type_names()
  std::vector<uint32_t> baskets;  // a hash of the basket's id
  std::vector<float> quantities;

  // Calls visit(name, column of each list...) for each column. Run folders store these names.
  template <class Visit, class... Lists>
  static void for_each_column(Visit visit, Lists&... lists) {
    visit("items", lists.items...);
    visit("times", lists.times...);
    visit("types", lists.types...);
    visit("baskets", lists.baskets...);
    visit("quantities", lists.quantities...);
  }

  int64_t size() const { return std::ssize(items); }
  bool timed() const { return !times.empty(); }
  int64_t time(int64_t event) const { return timed() ? times[event] : 0; }
  uint8_t type(int64_t event) const { return types.empty() ? 0 : types[event]; }
  uint32_t basket(int64_t event) const { return baskets.empty() ? 0 : baskets[event]; }
  float quantity(int64_t event) const { return quantities.empty() ? 0 : quantities[event]; }

  // Appends `count` events of another list, from its event `first` on. A column that only one of
  // the two has is filled up with zeros.
  void append(const Events& from, int64_t first, int64_t count = 1) {
    const auto copy = [&, before = size()](const char* /*name*/, auto& column, const auto& source) {
      if (count == 0 || (column.empty() && source.empty())) return;
      column.resize(before + count);
      if (!source.empty()) std::copy_n(source.begin() + first, count, column.begin() + before);
    };
    for_each_column(copy, *this, from);
  }

  // Event first + i becomes what event first + order[i] was.
  void reorder(int64_t first, std::span<const uint32_t> order) {
    const auto gather = [&](const char* /*name*/, auto& column) {
      if (!column.empty()) hyperclr::reorder(std::span(column).subspan(first), order);
    };
    for_each_column(gather, *this);
  }

  // `file` is a Safetensors, which this header need not include.
  template <class File>
  void save(File& file) const {
    const auto add = [&]<class T>(const char* name, const std::vector<T>& column) {
      file.template add<T>(name, column);
    };
    for_each_column(add, *this);
  }

  // A column that is newer than the file stays empty.
  template <class File>
  void load(const File& file) {
    const auto get = [&]<class T>(const char* name, std::vector<T>& column) {
      if (file.arrays().contains(name)) column = file.template get<T>(name);
    };
    for_each_column(get, *this);
  }
};

// Every user's events, oldest first, end to end.
struct Histories : Events {
  std::vector<int64_t> offsets{0};  // user u owns events offsets[u] .. offsets[u + 1] - 1

  int32_t users() const { return static_cast<int32_t>(offsets.size() - 1); }
  std::span<const int32_t> of(int32_t user) const {
    return {items.data() + offsets[user], items.data() + offsets[user + 1]};
  }

  // The events appended since the last call become the next user's.
  void end_user() { offsets.push_back(size()); }

  // The events for which keep(user, event) holds, which is asked of each in order. Every user
  // stays, some perhaps with no event.
  template <class Keep>
  Histories select(const Keep& keep) const {
    Histories selected;
    selected.offsets.reserve(offsets.size());
    std::vector<bool> kept(size());
    int64_t count = 0;
    for (int32_t user = 0; user < users(); ++user) {
      for (int64_t event = offsets[user]; event < offsets[user + 1]; ++event) {
        kept[event] = keep(user, event);
        count += kept[event] ? 1 : 0;
      }
      selected.offsets.push_back(count);
    }
    const auto copy = [&](const char* /*name*/, auto& column, const auto& source) {
      if (!source.empty()) column.reserve(count);
      for (size_t event = 0; event < source.size(); ++event) {
        if (kept[event]) column.push_back(source[event]);
      }
    };
    for_each_column(copy, selected, *this);
    return selected;
  }

  // The same in place, for a log that may not fit in memory twice. Returns how many were dropped.
  template <class Keep>
  int64_t keep_if(Keep keep) {
    int64_t kept = 0;
    int64_t event = 0;
    const auto move = [&](const char* /*name*/, auto& column) {
      if (!column.empty()) column[kept] = column[event];
    };
    for (int32_t user = 0; user < users(); ++user) {
      for (; event < offsets[user + 1]; ++event) {
        if (!keep(user, event)) continue;
        for_each_column(move, *this);
        ++kept;
      }
      offsets[user + 1] = kept;
    }
    const auto cut = [&](const char* /*name*/, auto& column) {
      if (!column.empty()) column.resize(kept);
    };
    for_each_column(cut, *this);
    return event - kept;
  }
};

}  // namespace hyperclr
