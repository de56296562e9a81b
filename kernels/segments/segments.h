// Lookups, and sums over groups of rows. Every scatter in the model is turned into one of these
// gathers, so each output row has one writer and one order of addition.
#pragma once

#include "kernels/common/arena.h"
#include "kernels/common/math.h"
#include "kernels/common/matrix.h"

namespace hyperclr {

// y[r] = table[index[r]], or zeros if the index is negative
struct Gather {
  Rows rows;
  const int32_t* index;
  In table;
  Sink y;

  template <class Team>
  HD void row(Team team, int32_t r) const {
    const int32_t i = index[r];
    team.prefetch(table[greater(index[lesser(r + 8, rows.size() - 1)], 0)], table.width);
    team.each(table.width, [&](auto at) { put(at, y[r], i < 0 ? at.zero() : at.load(table[i])); });
  }
};

// A stable sort of the entries of a dense matrix of keys. Entry e is keys.data[e]; those with key
// k are order[offsets[k]] .. order[offsets[k + 1] - 1], ascending. Negative keys are left out.
struct Group {
  Rows rows;
  Matrix<const int32_t> keys;
  int32_t key_count;
  int32_t* offsets;                     // [key_count + 1]
  int32_t* order;                       // [size()]
  const int32_t* extra_keys = nullptr;  // optional: row r also has the entry first_extra() + r

  HD int32_t first_extra() const { return rows.capacity * keys.width; }
  HD int32_t size() const { return first_extra() + (extra_keys != nullptr ? rows.capacity : 0); }
};

// Lists of entries, as the rows of a CSR matrix are.
template <class Offset>
struct SegmentsOf {
  Rows rows;
  const Offset* offsets;   // [rows + 1], from 0
  const int32_t* entries;  // null stands for 0, 1, 2, ...
  Offset entry_capacity;
  Offset longest = entry_capacity;  // no segment has more entries

  HD Offset entry(Offset place) const { return entries != nullptr ? entries[place] : place; }
  HD int32_t size(int32_t r) const { return static_cast<int32_t>(offsets[r + 1] - offsets[r]); }
};

using Segments = SegmentsOf<int64_t>;  // of a graph, which grows with the log
using Groups = SegmentsOf<int32_t>;    // of a step's own rows

// A tile op: y[r] = base[r] + scales[r] Σ terms.of(r, e) over the entries e of segment r
template <class Terms, class OffsetType = int32_t>
struct SumOverSegments {
  using Offset = OffsetType;

  SegmentsOf<Offset> segments;
  Terms terms;
  Sink y;
  const float* scales = nullptr;  // null stands for 1
  In base = {};                   // optional

  HD bool leaves_alone(Offset begin, Offset end) const { return begin == end && y.add && !base; }

  template <class At, class V>
  HD void finish(At at, int32_t r, V sum) const {
    if (scales != nullptr) sum = scales[r] * sum;
    put(at, y[r], base ? at.load(base[r]) + sum : sum);
  }
};

// The term of entry e is weights[e] x[e / entries_per_row].
struct WeightedRows {
  In x;
  const float* weights = nullptr;  // null stands for 1
  int32_t entries_per_row = 1;

  HD const float* row(int32_t entry) const {
    return x[entries_per_row == 1 ? entry : entry / entries_per_row];
  }
  template <class At>
  HD typename At::Value of(At at, int32_t /*segment*/, int32_t entry) const {
    return (weights != nullptr ? weights[entry] : 1.F) * at.load(row(entry));
  }
  template <class At>
  HD void prefetch(At at, int32_t entry) const {
    at.prefetch(row(entry));
  }
};

using SegmentSum = SumOverSegments<WeightedRows>;
using GraphSum = SumOverSegments<WeightedRows, int64_t>;

// Groups the entries by key, in memory that lives as long as `scratch`.
template <class Device>
Groups group_entries(Device& device, Arena::Scope& scratch, Rows rows, Matrix<const int32_t> keys,
                     Rows key_rows, const int32_t* extra_keys = nullptr) {
  Group group{rows,    keys,      key_rows.capacity, scratch.take<int32_t>(key_rows.capacity + 1),
              nullptr, extra_keys};
  group.order = scratch.take<int32_t>(group.size());
  device.run(group);
  return {key_rows, group.offsets, group.order, group.size()};
}

// dtable[i] = Σ dy[r] over the r with index[r] = i
struct GatherBackward {
  Rows rows;
  const int32_t* index;
  In dy;
  Rows table_rows;
  Sink dtable;

  template <class Device>
  void compose(Device& device) const {
    auto scratch = device.scratch();
    device.run(
        SegmentSum{group_entries(device, scratch, rows, {index, 1}, table_rows), {dy}, dtable});
  }
};

// A tile op for the gradients of one or two vectors that all rows share.
struct ColumnSums {
  // total += Σ x[r] ⊙ factor[r]
  struct Part {
    In x;
    float* total;
    In factor = {};  // optional

    template <class At>
    HD typename At::Value term(At at, int32_t r) const {
      return factor ? at.load(x[r]) * at.load(factor[r]) : at.load(x[r]);
    }
  };

  Rows rows;
  Part first;
  Part second = {};  // optional
};

}  // namespace hyperclr
