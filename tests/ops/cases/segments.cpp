#include "tests/ops/inputs.h"
#include "tests/ops/table.h"

namespace hyperclr::op_tests {
namespace {

struct LookupShape {
  int rows;
  int table_rows;
  int dim;
};

// Half of the lookups are of one hub row.
void gather(Trial& t, const LookupShape& shape) {
  const auto [n, table_rows, dim] = shape;
  Integers index = t.indices(n, table_rows);
  for (int r = 0; r < n; r += 2) index[r] = table_rows / 2;
  Tensor table = t.input(table_rows, dim);
  const Tensor y = t.sink(n, dim), dy = t.input(n, dim), dtable = t.sink(table_rows, dim);
  const auto formula = [&] { return reference::gather(table, index); };
  t.run(Gather{t.rows(n), t.list(index), table, y});
  t.run(GatherBackward{t.rows(n), t.list(index), dy, t.rows(table_rows), dtable});
  t.expect(y, formula());
  t.expect_gradients(formula, dy, {{table, dtable}});
}

void gather_absent_rows(Trial& t) {
  const Tensor table = t.input(3, 24);
  const Tensor y = t.sink(5, 24), dy = t.input(5, 24), dtable = t.sink(3, 24);
  const Integers index{-1, 2, -1, 0, 2};
  const Dense picks =
      reference::tabulate(5, 3, [&](int r, int i) { return index[r] == i ? 1 : 0; });
  t.run(Gather{t.rows(5), t.list(index), table, y});
  t.run(GatherBackward{t.rows(5), t.list(index), dy, t.rows(3), dtable});
  t.expect(y, product(picks, table));
  t.expect(dtable, product(transpose(picks), dy));
}

struct GroupShape {
  int rows;
  int width;
  int key_count;
  int lowest_key = 0;
  bool extras = false;
};

void group(Trial& t, const GroupShape& shape) {
  const auto [n, width, key_count, lowest_key, extras] = shape;
  Integers keys(n * width);
  Lists groups(key_count);
  for (int entry = 0; entry < count(keys); ++entry) {
    keys[entry] = lowest_key + t.below(key_count - lowest_key);
    if (keys[entry] >= 0) groups[keys[entry]].push_back(entry);
  }
  const Integers extra_keys = t.indices(n, key_count);
  for (int r = 0; extras && r < n; ++r) groups[extra_keys[r]].push_back(t.capacity(n) * width + r);
  const auto offsets = t.blank<int>(key_count + 1);
  const auto order = t.blank<int>(t.capacity(n) * (width + (extras ? 1 : 0)));
  t.run(Group{t.rows(n), t.list(keys, width), key_count, offsets, order,
              extras ? t.list(extra_keys).data : nullptr});
  const Integers wanted = flatten(groups);
  t.expect(offsets, offsets_of(groups));
  t.expect(List<int>{order, count(wanted), 1}, wanted);
}

struct SegmentShape {
  Integers lengths;
  int dim;
  bool plain = false;  // no list of entries, weights, scales or base
  int entries_per_row = 1;
};

void segment_sum(Trial& t, const SegmentShape& shape) {
  const int n = count(shape.lengths);
  const Packed packed(t, shape.lengths);
  const int size = packed.tokens;
  const Integers entries = shape.plain ? counting(size) : t.indices(size, size);
  const Tensor x = t.input(size / shape.entries_per_row + 1, shape.dim);
  const Tensor weights = t.input(1, size), scales = t.input(1, n), base = t.input(n, shape.dim);
  const Tensor y = t.sink(n, shape.dim);
  SegmentSum op{{t.rows(n), packed.packing.offsets, nullptr, t.capacity(size)}, {x}, y};
  if (!shape.plain) {
    op.segments.entries = t.list(entries);
    op.terms = {x, weights.data(), shape.entries_per_row};
    op.scales = scales.data();
    op.base = base;
  }
  t.run(op);

  Dense shares(n, x.rows);
  for (int place = 0; place < size; ++place) {
    const int r = packed.window_of[place], entry = entries[place];
    shares[r][entry / shape.entries_per_row] += shape.plain ? 1 : scales[0][r] * weights[0][entry];
  }
  t.expect(y, shape.plain ? product(shares, x) : product(shares, x) + base);
}

void column_sum(Trial& t, const Size& size) {
  const auto [n, dim, bound] = size;
  const Tensor x = t.input(n, dim, bound), factor = t.input(n, dim);
  const Tensor plain = t.total(1, dim), weighted = t.total(1, dim);
  t.run(ColumnSums{t.rows(n), {x, plain.data()}, {x, weighted.data(), factor}});
  t.expect(plain, product(Dense(1, n, 1), x));
  t.expect(weighted, product(Dense(1, n, 1), x * factor));
}

}  // namespace

Cases segment_cases() {
  // On a GPU a block sums a segment of over kLong entries, and a hub goes by chunks.
  constexpr int kLong = 32, kChunk = 512;
  const Integers hubs{0, 3, 9 * kLong + 7, 0, 0, 1, kLong, kLong + 1, 9, 0};
  const Integers aligned{kChunk, 0, 2 * kChunk, kChunk - 1, 1, kChunk + 1, 12 * kChunk - 9, 3};
  return {
      {"gather/one_row", gather, {1, 1, 16}},
      {"gather/unused_rows", gather, {9, 41, 136}},
      {"gather/hub", gather, {9 * kLong + 5, 23, 24}},
      {"gather/dim_512", gather, {5, 3, 512}},
      {"gather/absent_rows", gather_absent_rows},
      {"group/one_entry", group, {1, 1, 1}},
      {"group/sparse_keys", group, {21, 1, 300}},
      {"group/keys_fill_their_bits", group, {211, 3, 16}},
      {"group/negative_keys", group, {.rows = 100, .width = 3, .key_count = 7, .lowest_key = -2}},
      {"group/extra_keys", group, {37, 3, 11, -1, true}},
      {"group/keys_fill_their_blocks", group, {700, 3, 512, -2, true}},
      // So many that a GPU sorts them.
      {"group/many_entries", group, {11'000, 3, 16}},
      {"group/many_extra_keys", group, {8300, 3, 700, -2, true}},
      {"segment_sum/one_entry", segment_sum, {{1}, 16}},
      {"segment_sum/all_empty", segment_sum, {{0, 0, 0}, 16}},
      {"segment_sum/hubs", segment_sum, {hubs, 72}},
      {"segment_sum/plain_hubs", segment_sum, {.lengths = hubs, .dim = 24, .plain = true}},
      {"segment_sum/on_chunk_bounds", segment_sum, {aligned, 8}},
      {"segment_sum/shared_rows", segment_sum, {.lengths = hubs, .dim = 16, .entries_per_row = 3}},
      {"column_sum/one_row", column_sum, {1, 16}},
      {"column_sum/whole_blocks", column_sum, {64, 136}},
      {"column_sum/many_rows", column_sum, {333, 24}},
  };
}

}  // namespace hyperclr::op_tests
