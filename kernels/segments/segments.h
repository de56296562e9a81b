// Lookups, and sums over groups of rows. Every scatter in the model is turned into one of these
// gathers, so each output row has one writer and one order of addition.
#pragma once

#include "kernels/common/arena.h"
#include "kernels/common/math.h"
#include "kernels/common/matrix.h"

namespace hyperclr {

// y[r] = table[index[r]]
struct Gather {
  Rows rows;
  const int32_t* index;
  In table;
  Sink y;

  template <class Team>
  HD void row(Team team, int32_t r) const {
    const float* source = table[index[r]];
    team.each(table.width, [&](auto at) { put(at, y[r], at.load(source)); });
  }
};

// A stable sort of the entries of a dense matrix of keys. Entry e is keys.data[e]; those with key
// k are order[offsets[k]] .. order[offsets[k + 1] - 1], ascending. Negative keys are left out.
struct Group {
  Rows rows;
  Matrix<const int32_t> keys;
  int32_t key_count;
  int32_t* offsets;  // [key_count + 1]
  int32_t* order;    // [rows.capacity × keys.width]
};

// Lists of entries, as the rows of a CSR matrix are.
struct Segments {
  Rows rows;
  const int32_t* offsets;  // [rows + 1], from 0
  const int32_t* entries;  // null stands for 0, 1, 2, ...
  int32_t entry_capacity;
};

// The term of entry e is weights[e] x[e / entries_per_row].
struct Terms {
  In x;
  const float* weights = nullptr;  // null stands for 1
  int32_t entries_per_row = 1;

  template <class At, class V>
  HD V add(At at, V sum, const int32_t* entries, int32_t begin, int32_t end) const {
    for (int32_t place = begin; place < end; ++place) {
      const int32_t entry = entries != nullptr ? entries[place] : place;
      const float weight = weights != nullptr ? weights[entry] : 1.F;
      sum = sum + weight * at.load(x[entries_per_row == 1 ? entry : entry / entries_per_row]);
    }
    return sum;
  }
};

// A hub's segment would keep one team busy while the rest wait. So all the entries are cut into
// chunks at fixed places, and each chunk that lies within one segment is summed beforehand.
inline constexpr int32_t kChunk = 64;

struct SumChunks {
  Rows rows;  // chunks
  Segments segments;
  Terms terms;
  Out sums;

  template <class Team>
  HD void row(Team team, int32_t chunk) const {
    const int32_t begin = chunk * kChunk;
    const int32_t bounds = segments.rows.size() + 1;
    const int32_t next = first_at_least(segments.offsets, bounds, begin + 1);
    if (next == bounds || segments.offsets[next] < begin + kChunk) return;
    team.each(sums.width, [&](auto at) {
      at.store(sums[chunk], terms.add(at, at.zero(), segments.entries, begin, begin + kChunk));
    });
  }
};

struct FinishSegments {
  Rows rows;
  Segments segments;
  Terms terms;
  In chunk_sums;
  const float* scales;
  In base;
  Sink y;

  template <class Team>
  HD void row(Team team, int32_t r) const {
    const int32_t begin = segments.offsets[r];
    const int32_t end = segments.offsets[r + 1];
    if (begin == end && y.add && !base) return;
    const int32_t first_chunk = ceil_div(begin, kChunk);
    const int32_t last_chunk = end / kChunk;
    const float scale = scales != nullptr ? scales[r] : 1.F;
    team.each(terms.x.width, [&](auto at) {
      auto sum = at.zero();
      int32_t rest = begin;
      if (first_chunk < last_chunk) {
        sum = terms.add(at, sum, segments.entries, begin, first_chunk * kChunk);
        sum = Terms{chunk_sums}.add(at, sum, nullptr, first_chunk, last_chunk);
        rest = last_chunk * kChunk;
      }
      sum = scale * terms.add(at, sum, segments.entries, rest, end);
      put(at, y[r], base ? at.load(base[r]) + sum : sum);
    });
  }
};

// y[r] = base[r] + scales[r] Σ the terms of segment r
struct SegmentSum {
  Segments segments;
  Terms terms;
  Sink y;
  const float* scales = nullptr;  // null stands for 1
  In base = {};                   // optional

  template <class Device>
  void compose(Device& device) const {
    auto scratch = device.scratch();
    const Rows chunks{segments.entry_capacity / kChunk};
    const Out sums = scratch.matrix(chunks.capacity, terms.x.width);
    device.run(SumChunks{chunks, segments, terms, sums});
    device.run(FinishSegments{segments.rows, segments, terms, sums, scales, base, y});
  }
};

// Groups the entries by key, in memory that lives as long as `scratch`.
template <class Device>
Segments group_entries(Device& device, Arena::Scope& scratch, Rows rows, Matrix<const int32_t> keys,
                       Rows key_rows) {
  const int32_t entries = rows.capacity * keys.width;
  auto* offsets = scratch.take<int32_t>(key_rows.capacity + 1);
  auto* order = scratch.take<int32_t>(entries);
  device.run(Group{rows, keys, key_rows.capacity, offsets, order});
  return {key_rows, offsets, order, entries};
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

// y[b] = Σ x[r] ⊙ factor[r] over block b of the rows of x
struct SumBlocks {
  Rows rows;  // blocks
  int32_t block_size;
  Rows x_rows;
  In x;
  In factor;  // optional
  Sink y;

  template <class Team>
  HD void row(Team team, int32_t block) const {
    const int32_t end = lesser((block + 1) * block_size, x_rows.size());
    team.each(x.width, [&](auto at) {
      auto sum = at.zero();
      for (int32_t r = block * block_size; r < end; ++r) {
        sum = sum + (factor ? at.load(x[r]) * at.load(factor[r]) : at.load(x[r]));
      }
      put(at, y[block], sum);
    });
  }
};

// total += Σ x[r] ⊙ factor[r]: the gradient of a vector that all rows share
struct ColumnSum {
  Rows rows;
  In x;
  float* total;
  In factor = {};  // optional

  template <class Device>
  void compose(Device& device) const {
    constexpr int32_t kBlock = 32;
    auto scratch = device.scratch();
    const Rows blocks{ceil_div(rows.capacity, kBlock)};
    const Out sums = scratch.matrix(blocks.capacity, x.width);
    device.run(SumBlocks{blocks, kBlock, rows, x, factor, {sums}});
    device.run(SumBlocks{{1}, blocks.capacity, blocks, sums, {}, {{total, x.width}, true}});
  }
};

}  // namespace hyperclr
