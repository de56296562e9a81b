#include "engine/ops/processes.h"

#include "kernels/processes/processes.h"

namespace hyperclr {
namespace {

void record_sum(Tape& tape, Rows rows, Out x) {
  tape.call([=](Device& device) { device.sum_over_processes(rows, x); });
}

}  // namespace

void sum_over_processes(Tape& tape, Rows rows, Out x) {
  if (tape.processes().size() == 1) return;
  tape.begin("sum over ranks");
  tape.answer_for(rows, x);
  record_sum(tape, rows, x);
}

// Each process puts its rows in their places among zeros, so the sum is exact and has no gaps.
Tensor of_all_processes(const Tensor& x) {
  if (x.rows.share == nullptr) return x;
  Tape& tape = *x.tape;
  tape.begin("rows of all ranks");
  const Tensor y =
      tape.tensor({tape.processes().size() * x.rows.capacity, &x.rows.share->total}, x.width());
  tape.run(MoveRows{y.rows, x.rows, x.value, {y.value}});
  record_sum(tape, y.rows, y.value);
  tape.on_backward(y, [=, &tape](Out dy) {
    record_sum(tape, y.rows, dy);
    tape.run(MoveRows{x.rows, y.rows, dy, tape.sink(x)});
  });
  return y;
}

Tensor share_of(const Tensor& x, Rows own) {
  if (own.share == nullptr) return x;
  Tape& tape = *x.tape;
  tape.begin("share of rows");
  const Tensor y = tape.tensor(own, x.width());
  tape.run(MoveRows{own, x.rows, x.value, {y.value}});
  tape.on_backward(y, [=, &tape](Out dy) { tape.run(MoveRows{x.rows, own, dy, tape.sink(x)}); });
  return y;
}

// Every process gets every list, and adds them up in the order of the processes.
NamedRows merge_over_processes(const NamedRows& own, int32_t table_rows) {
  if (own.numbers == nullptr || own.rows.tape->processes().size() == 1) return own;
  Tape& tape = *own.rows.tape;
  const Rows rows = own.rows.rows;
  const int32_t width = own.rows.width();
  const int64_t room = int64_t{tape.processes().size()} * rows.capacity;
  if (room > INT32_MAX) {
    throw std::runtime_error("the ranks would exchange over 2^31 rows; lower negatives");
  }
  const Rows lists{static_cast<int32_t>(room)};
  const int32_t own_place = tape.processes().own_number() * rows.capacity;

  tape.begin("merge rows of all ranks");
  auto* names = tape.take<int32_t>(room);
  const Out gradients{tape.take<float>(room * width), width};
  ListKeys own_names{
      .rows = {rows.capacity}, .keys = names + own_place, .claims = tape.take<int32_t>(table_rows)};
  own_names.lists.parts[0].list = {rows, {own.numbers, 1}};
  tape.run(own_names);
  tape.run(only({rows, own.gradient(), {gradients.from_row(own_place)}}));
  tape.call([=](Device& device) {
    device.gather_from_processes({rows.capacity}, names, sizeof(int32_t));
    device.gather_from_processes(rows, gradients.data, width * sizeof(float));
  });

  int32_t* places = tape.output<int32_t>(lists).data;
  int32_t* count = tape.output<int32_t>({1}).data;
  const Rows merged{std::min(lists.capacity, table_rows), count};
  Distinct distinct{.key_count = table_rows};
  distinct.lists.parts[distinct.lists.count++] = {{lists, {names, 1}}, places, count};
  distinct.distinct = tape.output<int32_t>(merged).data;
  tape.run(distinct);
  const Tensor all = tape.constant(merged, {nullptr, width});
  tape.run(GatherBackward{lists, places, gradients, merged, tape.sink(all)});
  return {distinct.distinct, all};
}

}  // namespace hyperclr
