#include "engine/ops/batch.h"

#include "engine/ops/graph.h"
#include "kernels/processes/processes.h"

namespace hyperclr {
namespace {

// The windows of a batch, or of a process's share of it.
struct Part {
  const BatchCounts* counts;
  Rows tokens;
  Rows windows;
};

Part next_batch(Tape& tape, const BatchSource& source) {
  BatchCounts* counts = source.counts;
  tape.run(NextBatch{source.plan, counts});
  return {counts, {source.max_tokens, &counts->tokens}, {source.max_windows, &counts->windows}};
}

Part own_share(Tape& tape, const BatchSource& source) {
  const Processes& processes = tape.processes();
  auto* own = tape.output<BatchShare>({1}).data;
  tape.run(TakeShare{source.plan, source.counts, processes.own_number(), processes.size(), own});
  const int32_t tokens =
      std::min(source.max_tokens, ceil_div(source.max_tokens, processes.size()) + source.max_len);
  return {&own->counts,
          {tokens, &own->counts.tokens, &own->tokens},
          {std::min(source.max_windows, tokens), &own->counts.windows, &own->windows}};
}

LoadWindows lay_out(Tape& tape, const BatchSource& source, const Part& part) {
  const auto& [counts, tokens, windows] = part;
  const LoadWindows layout{.rows = windows,
                           .plan = source.plan,
                           .counts = counts,
                           .log_items = source.items,
                           .windows = tape.output<Window>(windows).data,
                           .users = tape.output<int32_t>(windows).data,
                           .last_tokens = tape.output<int32_t>(windows).data,
                           .offsets = tape.take<int32_t>(windows.capacity + 1),
                           .window_of = tape.output<int32_t>(tokens).data,
                           .positions = tape.output<int32_t>(tokens).data,
                           .items = tape.output<int32_t>(tokens).data};
  tape.run(layout);
  return layout;
}

}  // namespace

Batch load_batch(Tape& tape, const BatchSource& source, const TrainingDraws& training) {
  tape.begin("load batch");
  Part part = next_batch(tape, source);
  LoadWindows layout = lay_out(tape, source, part);
  const Indices all_users{layout.rows, layout.users};
  const Indices all_items{part.tokens, layout.items};
  if (tape.training() && tape.processes().size() > 1) {
    part = own_share(tape, source);
    layout = lay_out(tape, source, part);
  }
  const Rows tokens = part.tokens;
  const Rows windows = part.windows;

  tape.begin("encode times");
  const EncodeTimes timing{tokens,
                           layout.windows,
                           layout.window_of,
                           layout.positions,
                           source.times,
                           tape.step(),
                           tape.training() ? training.hidden_times : 0,
                           tape.output<int64_t>(tokens).data,
                           tape.output<int32_t>(tokens).data,
                           source.kinds,
                           tape.output<int32_t>(tokens).data};
  tape.run(timing);

  Batch batch{.tape = &tape,
              .packing = {tokens, windows, layout.offsets, layout.window_of},
              .max_len = source.max_len,
              .windows = layout.windows,
              .users = {windows, layout.users},
              .all_users = all_users,
              .last_tokens = {windows, layout.last_tokens},
              .items = {tokens, layout.items},
              .positions = {tokens, layout.positions},
              .waits = {tokens, timing.buckets},
              .kinds = {tokens, timing.kinds},
              .times = timing.times,
              .all_items = all_items};
  if (!tape.training()) return batch;

  tape.begin("load targets");
  const LoadTargets goals{tokens,
                          layout.windows,
                          layout.window_of,
                          layout.positions,
                          source.items,
                          tape.step(),
                          training.target_decay,
                          tape.output<int32_t>(tokens, training.targets),
                          tape.output<float>(tokens, training.targets),
                          tape.output<Random>(tokens).data,
                          source.gaps};
  tape.run(goals);
  batch.targets = {goals.targets, goals.weights};
  batch.draws = goals.draws;
  batch.negatives = training.negatives;
  return batch;
}

// Each window has the stream of its first token.
const Random* window_draws(const Batch& batch) {
  Tape& tape = *batch.tape;
  const Rows rows = batch.packing.windows;
  const int32_t* numbers = all_rows(tape, rows.capacity).data;
  const int32_t* zeros = first_row(tape, rows).data;
  tape.begin("draw for windows");
  const LoadTargets firsts{.rows = rows,
                           .windows = batch.windows,
                           .window_of = numbers,
                           .positions = zeros,
                           .step = tape.step(),
                           .draws = tape.output<Random>(rows).data};
  tape.run(firsts);
  return firsts.draws;
}

Batch augment(const Batch& batch, Augmentation shares) {
  Tape& tape = *batch.tape;
  tape.begin("augment");
  const Augment change{.rows = batch.packing.windows,
                       .windows = batch.windows,
                       .offsets = batch.packing.offsets,
                       .items = batch.items.data,
                       .step = tape.step(),
                       .site = tape.new_site(),
                       .shares = shares,
                       .view = tape.output<int32_t>(batch.packing.tokens).data,
                       .last_tokens = tape.output<int32_t>(batch.packing.windows).data};
  tape.run(change);
  Batch view = batch;
  view.items.data = change.view;
  view.last_tokens.data = change.last_tokens;
  return view;
}

}  // namespace hyperclr
