#include "engine/ops/recent.h"

namespace hyperclr {

Tensor recent(const Tensor& x, int32_t count, const Batch& batch) {
  Tape& tape = *x.tape;
  tape.begin("recent");
  const Packing packing = batch.packing;
  const Tensor y = tape.tensor(x.rows, count * x.width());
  tape.run(Recent{x.rows, packing, x.value, y.value});
  tape.on_backward(
      y, [=, &tape](Out dy) { tape.run(RecentBackward{x.rows, packing, dy, tape.sink(x)}); });
  return y;
}

Tensor pool(const Tensor& blocks, int32_t count, Pool::Kind kind) {
  Tape& tape = *blocks.tape;
  tape.begin("pool");
  const Tensor y = tape.tensor(blocks.rows, blocks.width() / count);
  const Pool forward{y.rows, kind, blocks.value, y.value};
  tape.run(forward);
  tape.on_backward(
      y, [=, &tape](Out dy) { tape.run(PoolBackward{y.rows, forward, dy, tape.sink(blocks)}); });
  return y;
}

Tensor mix_blocks(const Tensor& blocks, const Parameter& weights) {
  Tape& tape = *blocks.tape;
  tape.begin("mix blocks");
  const int32_t width = blocks.width() / weights.width;
  const Tensor y = tape.tensor(blocks.rows, weights.rows * width);
  const MixBlocks forward{y.rows, width, blocks.value, tape[weights].value.data, y.value};
  tape.run(forward);
  tape.on_backward(y, [=, &tape](Out dy) {
    const Out dw = tape.output<float>(y.rows, weights.rows * weights.width);
    tape.run(MixBlocksBackward{y.rows, forward, dy, tape.sink(blocks), dw});
    tape.run(ColumnSums{y.rows, {dw, tape.gradient(weights).data}});
  });
  return y;
}

Tensor gated_mean(const Tensor& blocks, const Tensor& u, const Parameter& w_item,
                  const Parameter& w_user, const Batch& batch) {
  Tape& tape = *blocks.tape;
  tape.begin("gated mean");
  const Tensor y = tape.tensor(u.rows, u.width());
  const GatedMean forward{.rows = y.rows,
                          .positions = batch.positions.data,
                          .x = blocks.value,
                          .u = u.value,
                          .w_item = tape[w_item].value.data,
                          .w_user = tape[w_user].value.data,
                          .y = y.value,
                          .totals = tape.output<float>(y.rows).data};
  tape.run(forward);
  tape.on_backward(y, [=, &tape](Out dy) {
    const Out dw_item = tape.output<float>(y.rows, u.width());
    const Out dw_user = tape.output<float>(y.rows, blocks.width());
    tape.run(
        GatedMeanBackward{y.rows, forward, dy, tape.sink(blocks), tape.sink(u), dw_item, dw_user});
    tape.run(ColumnSums{y.rows, {dw_item, tape.gradient(w_item).data}});
    tape.run(ColumnSums{y.rows, {dw_user, tape.gradient(w_user).data}});
  });
  return y;
}

}  // namespace hyperclr
