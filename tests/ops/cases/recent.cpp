#include "tests/reference/recent.h"

#include "tests/ops/inputs.h"
#include "tests/ops/table.h"

namespace hyperclr::op_tests {
namespace {

struct BlockShape {
  Integers lengths;  // of the windows
  int blocks;
  int dim;
  double bound = 1;
};

// One row, cut into `rows` rows.
Dense cut(const Dense& row, int rows) {
  const int width = row.width / rows;
  return reference::tabulate(rows, width, [&](int r, int c) { return row[0][r * width + c]; });
}

void recent(Trial& t, const BlockShape& shape) {
  const Packed packed(t, shape.lengths);
  const int n = packed.tokens, width = shape.blocks * shape.dim;
  Tensor x = t.input(n, shape.dim);
  const Tensor y = t.output(n, width), dy = t.input(n, width), dx = t.sink(n, shape.dim);
  const auto formula = [&] { return reference::recent(x, shape.blocks, packed.positions); };
  t.run(Recent{packed.packing.tokens, packed.packing, x, y});
  t.run(RecentBackward{packed.packing.tokens, packed.packing, dy, dx});
  t.expect(y, formula());
  t.expect_gradients(formula, dy, {{x, dx}});
}

template <Pool::Kind Kind>
void pool(Trial& t, const BlockShape& shape) {
  const int n = shape.lengths[0], dim = shape.dim;
  Tensor x = t.input(n, shape.blocks * dim);
  const Tensor y = t.output(n, dim), dy = t.input(n, dim), dx = t.sink(n, x.width);
  const auto formula = [&] {
    return Kind == Pool::kMax ? reference::block_max(x, shape.blocks)
                              : reference::mix_blocks(x, Dense(1, shape.blocks, 1));
  };
  const Pool op{t.rows(n), Kind, x, y};
  t.run(op);
  t.run(PoolBackward{op.rows, op, dy, dx});
  t.expect(y, formula());
  t.expect_gradients(formula, dy, {{x, dx}});
}

void pool_ties(Trial& t) {
  const Dense block = t.random(3, 24);
  const Tensor x = t.input(side_by_side(block - Dense(1, 24, 1), side_by_side(block, block)));
  const Tensor dy = t.input(3, 24), dx = t.sink(3, 72);
  const Pool op{t.rows(3), Pool::kMax, x, t.output(3, 24)};
  t.run(op);
  t.run(PoolBackward{op.rows, op, dy, dx});
  t.expect(dx, side_by_side(Dense(3, 24), side_by_side(dy, Dense(3, 24))));
}

void mix_blocks(Trial& t, const BlockShape& shape) {
  constexpr int kOutputs = 4;
  const int n = shape.lengths[0], width = kOutputs * shape.dim;
  Tensor x = t.input(n, shape.blocks * shape.dim), w = t.input(1, kOutputs * shape.blocks);
  const Tensor y = t.output(n, width), dy = t.input(n, width), dx = t.sink(n, x.width);
  const Tensor dw_rows = t.output(n, w.width), dw = t.total(1, w.width);
  const auto formula = [&] { return reference::mix_blocks(x, cut(w, kOutputs)); };
  const MixBlocks op{t.rows(n), shape.dim, x, w.data(), y};
  t.run(op);
  t.run(MixBlocksBackward{op.rows, op, dy, dx, dw_rows});
  t.run(ColumnSums{op.rows, {dw_rows, dw.data()}});
  t.expect(y, formula());
  t.expect_gradients(formula, dy, {{x, dx}, {w, dw}});
}

void gated_mean(Trial& t, const BlockShape& shape) {
  const Packed packed(t, shape.lengths);
  const int n = packed.tokens, dim = shape.dim, width = shape.blocks * dim;
  const Rows rows = packed.packing.tokens;
  Tensor x = t.input(n, width), u = t.input(n, dim);
  Tensor w_item = t.input(1, dim, shape.bound), w_user = t.input(1, width, shape.bound);
  const Tensor y = t.output(n, dim), dy = t.input(n, dim);
  const Tensor dx = t.sink(n, width), du = t.sink(n, dim);
  const Tensor item_rows = t.output(n, dim), user_rows = t.output(n, width);
  const Tensor dw_item = t.total(1, dim), dw_user = t.total(1, width);
  const auto formula = [&] {
    return reference::gated_mean(x, u, w_item, cut(w_user, shape.blocks), packed.positions);
  };
  const GatedMean op{rows, t.list(packed.positions), x, u, w_item.data(), w_user.data(),
                     y,    t.blank<float>(n)};
  t.run(op);
  t.run(GatedMeanBackward{rows, op, dy, dx, du, item_rows, user_rows});
  t.run(ColumnSums{rows, {item_rows, dw_item.data()}, {user_rows, dw_user.data()}});
  t.expect(y, formula());
  t.expect_gradients(formula, dy, {{x, dx}, {u, du}, {w_item, dw_item}, {w_user, dw_user}});
}

void shut_gates(Trial& t) {
  const Tensor ones = t.input(Dense(1, 16, 1)), w = t.input(Dense(1, 16, -100));
  const Tensor y = t.output(1, 16);
  t.run(GatedMean{t.rows(1), t.one(0), ones, ones, w.data(), w.data(), y, t.blank<float>(1)});
  t.expect(y, Dense(1, 16));
}

}  // namespace

Cases recent_cases() {
  const Integers mixed{1, 7, 1, 2, 19, 4};
  return {
      {"recent/one_event", recent, {{1}, 5, 16}},
      {"recent/one_block", recent, {mixed, 1, 24}},
      {"recent/mixed_windows", recent, {mixed, 5, 136}},
      {"pool/sum", pool<Pool::kSum>, {{37}, 5, 72}},
      {"pool/max_of_one", pool<Pool::kMax>, {{1}, 1, 16}},
      {"pool/max", pool<Pool::kMax>, {{19}, 5, 136}},
      {"pool/ties", pool_ties},
      {"mix_blocks/one_block", mix_blocks, {{1}, 1, 16}},
      {"mix_blocks/dim_136", mix_blocks, {{19}, 5, 136}},
      {"gated_mean/mixed_windows", gated_mean, {mixed, 5, 24}},
      {"gated_mean/dim_136", gated_mean, {{4, 1}, 3, 136, 0.3}},
      {"gated_mean/shut_gates", shut_gates},
  };
}

}  // namespace hyperclr::op_tests
