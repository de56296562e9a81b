#include "engine/ops/sampled.h"

namespace hyperclr {

NamedRows read_rows(Tape& tape, In table, Indices rows) {
  tape.begin("read rows");
  const Tensor y = tape.tensor(rows.rows, table.width);
  tape.run(Gather{rows.rows, rows.data, table, {y.value}});
  return {rows.data, y};
}

void collect_gradient(const NamedRows& read, Out totals, int32_t total_rows) {
  Tape& tape = *read.rows.tape;
  tape.begin("collect gradient");
  tape.answer_for({total_rows}, totals);
  tape.run(AddToRows{read.rows.rows, read.numbers, read.gradient(), totals});
}

Negatives draw_negatives(const Batch& batch) {
  Tape& tape = *batch.tape;
  const Strata& strata = batch.negatives;
  tape.begin("draw negatives");
  const Rows rows{strata.count};
  const DrawSharedNegatives draw{rows, strata, tape.step(), tape.output<int32_t>(rows).data,
                                 tape.output<float>(rows).data};
  tape.run(draw);
  return {{rows, draw.items}, draw.offsets};
}

Hop draw_hop(Tape& tape, const ItemGraph& graph, Indices items, int32_t views, int32_t fanout) {
  check_edge_count(int64_t{views} * items.rows.capacity, fanout);
  tape.begin("draw neighbours");
  int32_t* counts = tape.output<int32_t>({2}).data;
  const Rows rows{views * items.rows.capacity, counts};
  const DrawNeighbours draw{.rows = {rows.capacity},
                            .draw = {graph, tape.step(), fanout},
                            .views = views,
                            .item_rows = items.rows,
                            .items = items.data,
                            .counts = counts,
                            .own = tape.output<int32_t>(rows).data,
                            .neighbours = tape.output<int32_t>(rows, fanout),
                            .log_weights = tape.output<float>(rows, fanout),
                            .own_sources = tape.output<int32_t>(rows).data,
                            .neighbour_sources = tape.output<int32_t>(rows, fanout)};
  tape.run(draw);
  return {{{rows, draw.own}, draw.neighbours, draw.log_weights},
          {{rows, draw.own_sources}, draw.neighbour_sources, draw.log_weights},
          {rows.capacity * (1 + fanout), counts + 1}};
}

Tensor hop_sources(const Tensor& own, In table, const Hop& hop) {
  Tape& tape = *own.tape;
  tape.begin("list sources");
  const Matrix<const int32_t> neighbours = hop.by_item.neighbours;
  const Tensor y = tape.tensor(own.rows, (1 + neighbours.width) * own.width());
  tape.run(ListSources{own.rows, own.value, table, neighbours, y.value});
  tape.on_backward(y, [=, &tape](Out dy) {
    tape.run(only({own.rows, dy.columns(0, own.width()), tape.sink(own)}));
  });
  return y.reshaped(hop.sources, own.width());
}

LocalBatch localize(const Batch& batch, const Negatives& negatives, int32_t items, const Hop& hop) {
  Tape& tape = *batch.tape;
  tape.begin("list items");
  Distinct op{.key_count = items};
  int64_t entries = 0;
  Rows reach;
  const auto renumber = [&](Rows rows, Matrix<const int32_t> keys) {
    const Matrix<int32_t> numbers = tape.output<int32_t>(rows, keys.width);
    int32_t* count = tape.output<int32_t>({1}).data;
    op.lists.parts[op.lists.count++] = {{rows, keys}, numbers.data, count};
    entries += int64_t{rows.capacity} * keys.width;
    reach = {static_cast<int32_t>(lesser<int64_t>(entries, items)), count};
    return numbers;
  };
  LocalBatch local{.batch = batch, .hop = hop.by_item};
  Indices& own = local.hop.own_rows;
  renumber(negatives.items.rows, {negatives.items.data, 1});
  local.batch.items.data = renumber(batch.items.rows, {batch.items.data, 1}).data;
  local.batch.targets.candidates = renumber(batch.items.rows, batch.targets.candidates);
  const Rows candidates = reach;
  if (own.data != nullptr) {
    own.data = renumber(own.rows, {own.data, 1}).data;
    local.hop.neighbours = renumber(own.rows, local.hop.neighbours);
  }
  op.distinct = tape.output<int32_t>(reach).data;
  tape.run(op);
  local.items = {reach, op.distinct};
  local.candidates = {candidates, op.distinct};
  return local;
}

}  // namespace hyperclr
