#include "engine/ops/sequence.h"

#include <stdexcept>

#include "engine/ops/dense.h"

namespace hyperclr {

Tensor running_mean(const Tensor& x, const Batch& batch) {
  Tape& tape = *x.tape;
  tape.begin("running mean");
  const Packing packing = batch.packing;
  const Tensor y = tape.tensor(x.rows, x.width());
  tape.run(RunningMean{packing.windows, packing.offsets, x.value, y.value});
  tape.on_backward(y, [=, &tape](Out dy) {
    tape.run(RunningMeanBackward{packing.windows, packing.offsets, dy, tape.sink(x)});
  });
  return y;
}

Tensor window_sum(const Tensor& x, const Batch& batch) {
  Tape& tape = *x.tape;
  tape.begin("window sum");
  const Packing packing = batch.packing;
  const Tensor y = tape.tensor(packing.windows, x.width());
  tape.run(SegmentSum{{y.rows, packing.offsets, nullptr, x.rows.capacity}, {x.value}, {y.value}});
  tape.on_backward(
      y, [=, &tape](Out dy) { tape.run(Gather{x.rows, packing.window_of, dy, tape.sink(x)}); });
  return y;
}

Tensor per_token(const Tensor& x, const Batch& batch) {
  Tape& tape = *x.tape;
  tape.begin("per token");
  const Packing packing = batch.packing;
  const Tensor y = tape.tensor(packing.tokens, x.width());
  tape.run(Gather{y.rows, packing.window_of, x.value, {y.value}});
  tape.on_backward(y, [=, &tape](Out dy) {
    tape.run(SegmentSum{{x.rows, packing.offsets, nullptr, y.rows.capacity}, {dy}, tape.sink(x)});
  });
  return y;
}

Tensor gru(const Tensor& x, const Parameter& recurrent, const Batch& batch) {
  Tape& tape = *x.tape;
  tape.begin("gru");
  const Tensor y = tape.tensor(x.rows, recurrent.rows);
  const Gru forward{.rows = batch.packing.windows,
                    .packing = batch.packing,
                    .x = x.value,
                    .w = tape[recurrent].value,
                    .m = tape.output<float>(x.rows, x.width()),
                    .y = y.value};
  tape.run(forward);
  tape.on_backward(y, [=, &tape](Out dy) {
    tape.run(GruBackward{forward, dy, tape.sink(x), tape.gradient(recurrent)});
  });
  return y;
}

Tensor readout(const Tensor& a, const Tensor& b, const Parameter& f, const Tensor& x,
               const Batch& batch) {
  Tape& tape = *x.tape;
  tape.begin("readout");
  const Tensor p = tape.tensor(x.rows, x.width());
  const size_t pairs = static_cast<size_t>(x.rows.capacity) * batch.max_len;
  const Out alphas{tape.training() ? tape.take<float>(pairs) : nullptr, batch.max_len};
  const Readout forward{x.rows,  batch.packing, a.value, b.value, tape[f].value.data,
                        x.value, p.value,       alphas};
  tape.run(forward);
  tape.on_backward(p, [=, &tape](Out dp) {
    const Out df = tape.output<float>(x.rows, x.width());
    tape.run(ReadoutBackward{x.rows, forward, dp, tape.sink(a), tape.sink(b), tape.sink(x), df});
    tape.run(ColumnSums{x.rows, {df, tape.gradient(f).data}});
  });
  return p;
}

Tensor gate(const Tensor& z, const Tensor& p, const Parameter& w_view, const Parameter& w_user,
            const Batch& batch) {
  Tape& tape = *z.tape;
  tape.begin("gate");
  const Tensor q = tape.tensor(z.rows, z.width());
  const Gate forward{z.rows,
                     z.value,
                     p.value,
                     tape[w_view].value.data,
                     tape[w_user].value.data,
                     q.value,
                     w_user.rows > 1 ? batch.positions.data : nullptr};
  tape.run(forward);
  tape.on_backward(q, [=, &tape](Out dq) {
    const Out dw_view = tape.output<float>(z.rows, p.width());
    const Out dw_user = tape.output<float>(z.rows, p.width());
    tape.run(GateBackward{z.rows, forward, dq, tape.sink(z), tape.sink(p), dw_view, dw_user});
    ColumnSums::Part shared{dw_user, tape.gradient(w_user).data};
    if (forward.user_rows != nullptr) {
      tape.run(GatherBackward{
          z.rows, forward.user_rows, dw_user, {w_user.rows}, tape.sink(tape[w_user])});
      shared = {};
    }
    tape.run(ColumnSums{z.rows, {dw_view, tape.gradient(w_view).data}, shared});
  });
  return q;
}

Tensor decayed_intervals(const Tensor& table, const Batch& batch) {
  Tape& tape = *table.tape;
  const Rows rows = batch.positions.rows;
  tape.begin("encode intervals");
  const EncodeIntervals intervals{rows, batch.positions.data, batch.times,
                                  tape.output<int32_t>(rows).data, tape.output<float>(rows).data};
  tape.run(intervals);
  const Tensor x = gather(table, {rows, intervals.slots});
  tape.begin("decay");
  const Tensor y = tape.tensor(rows, x.width());
  tape.run(ScaleRows{rows, intervals.decays, x.value, {y.value}});
  tape.on_backward(
      y, [=, &tape](Out dy) { tape.run(ScaleRows{rows, intervals.decays, dy, tape.sink(x)}); });
  return y;
}

Tensor attention(const Tensor& qkv, const Heads& heads, const Batch& batch, float dropout,
                 const std::optional<Tensor>& pairs) {
  Tape& tape = *qkv.tape;
  tape.begin("attention");
  const Tensor y = tape.tensor(qkv.rows, qkv.width() / 3);
  const Attention forward{.packing = batch.packing,
                          .heads = heads.count,
                          .max_len = heads.max_len,
                          .qkv = qkv.value,
                          .biases = heads.biases ? tape[*heads.biases].value : Out{},
                          .times = batch.times,
                          .draws = batch.draws,
                          .site = tape.new_site(),
                          .dropout = tape.training() ? dropout : 0,
                          .y = y.value,
                          .log_totals = tape.output<float>(y.rows, heads.count),
                          .pairs = pairs ? pairs->value : Out{}};
  tape.run(forward);
  tape.on_backward(y, [=, &tape](Out dy) {
    const Sink dqkv = tape.sink(qkv);
    if (dqkv.add) throw std::logic_error("attention cannot share its input's gradient");
    tape.run(AttentionBackward{forward, dy, dqkv.matrix,
                               heads.biases ? tape.gradient(*heads.biases).data : nullptr,
                               pairs ? tape.sink(*pairs) : Sink{}});
  });
  return y;
}

}  // namespace hyperclr
