// Numbers the distinct keys of some lists in order of first appearance. The work follows the
// lists, not the range of the keys: `claims` is touched only where a key points.
#pragma once

#include "kernels/common/atomic.h"
#include "kernels/segments/segments.h"

namespace hyperclr {

// A dense matrix of keys. Negative ones are left out.
struct KeyList {
  Rows rows;
  Matrix<const int32_t> keys;

  HD int32_t size() const { return rows.size() * keys.width; }
  HD int32_t capacity() const { return rows.capacity * keys.width; }
};

// Several lists, whose entries are numbered end to end, at their capacities.
struct KeyLists {
  static constexpr int kMost = 5;

  struct Part {
    KeyList list;
    int32_t* numbers;  // in the place of each key, or -1
    int32_t* reach;    // the distinct keys of this list and those before it
  };

  Part parts[kMost];
  int count;

  // Calls body(part, place in it) for the list that has this entry.
  template <class Body>
  HD void find(int32_t entry, Body body) const {
    for (const Part& part : parts) {
      if (entry >= 0 && entry < part.list.capacity()) body(part, entry);
      entry -= part.list.capacity();
    }
  }
};

struct ListKeys {
  Rows rows;
  KeyLists lists;
  int32_t* keys;
  int32_t* claims;

  HD void element(int32_t entry) const {
    lists.find(entry, [&](const KeyLists::Part& part, int32_t i) {
      keys[entry] = i < part.list.size() ? part.list.keys.data[i] : -1;
    });
    if (keys[entry] >= 0) relaxed_store(claims[keys[entry]], INT32_MAX);
  }
};

// Each key goes to the first entry that has it.
struct ClaimKeys {
  Rows rows;
  const int32_t* keys;
  int32_t* claims;

  HD void element(int32_t i) const {
    if (keys[i] >= 0) atomic_min(claims[keys[i]], i);
  }
};

struct MarkClaimants {
  Rows rows;
  const int32_t* keys;
  const int32_t* claims;
  int32_t* marks;  // 0, or -1 for the other entries

  HD void element(int32_t i) const { marks[i] = keys[i] >= 0 && claims[keys[i]] == i ? 0 : -1; }
};

// From here on, a key's claim is its number.
struct NumberKeys {
  Rows rows;
  Groups claimants;
  const int32_t* keys;
  int32_t* claims;
  int32_t* distinct;

  HD void element(int32_t r) const {
    if (r >= claimants.size(0)) return;
    distinct[r] = keys[claimants.entries[r]];
    claims[distinct[r]] = r;
  }
};

struct RenameKeys {
  Rows rows;
  KeyLists lists;
  Groups claimants;
  const int32_t* keys;
  const int32_t* claims;

  HD void element(int32_t entry) const {
    lists.find(entry, [&](const KeyLists::Part& part, int32_t i) {
      const int32_t end = entry + part.list.capacity();
      if (i == 0) *part.reach = first_at_least(claimants.entries, claimants.size(0), end);
      if (i < part.list.size()) part.numbers[i] = keys[entry] < 0 ? -1 : claims[keys[entry]];
    });
  }
};

struct Distinct {
  KeyLists lists;
  int32_t key_count;
  int32_t* distinct;

  template <class Device>
  void compose(Device& device) const {
    Rows entries;
    for (const KeyLists::Part& part : lists.parts) entries.capacity += part.list.capacity();
    auto scratch = device.scratch();
    auto* keys = scratch.template take<int32_t>(entries.capacity);
    auto* marks = scratch.template take<int32_t>(entries.capacity);
    auto* claims = scratch.template take<int32_t>(key_count);
    device.run(ListKeys{entries, lists, keys, claims});
    device.run(ClaimKeys{entries, keys, claims});
    device.run(MarkClaimants{entries, keys, claims, marks});
    const Groups claimants = group_entries(device, scratch, entries, {marks, 1}, {1});
    device.run(NumberKeys{entries, claimants, keys, claims, distinct});
    device.run(RenameKeys{entries, lists, claimants, keys, claims});
  }
};

// table[named[i]] += x[i], for distinct names
struct AddToRows {
  Rows rows;
  const int32_t* named;
  In x;
  Out table;

  template <class Team>
  HD void row(Team team, int32_t i) const {
    team.prefetch(table[named[lesser(i + 4, rows.size() - 1)]], x.width);
    team.each(x.width, [&](auto at) { put(at, {table[named[i]], true}, at.load(x[i])); });
  }
};

}  // namespace hyperclr
