#include "tests/ops/inputs.h"
#include "tests/ops/table.h"

namespace hyperclr::op_tests {
namespace {

// `cuts` holds each process's first window of the batch, and then the batch's number of windows.
void take_shares(Trial& t, const Integers& cuts) {
  // The batch is the plan's last five windows, whose middles are at 1, 4, 16, 27 and 29 of 30.
  const Integers before{0, 7, 9, 13, 33, 35, 37};
  const Plan plan{.tokens_before = t.list(std::vector<int64_t>(before.begin(), before.end()))};
  const auto batch = t.one(BatchCounts{2, 1, 5, 30});
  const int processes = count(cuts) - 1;
  for (int process = 0; process < processes; ++process) {
    const int empty = cuts[process] == cuts[process + 1] ? 1 : 0;
    const int begin = empty != 0 ? 0 : cuts[process], end = empty != 0 ? 1 : cuts[process + 1];
    const auto share = t.blank<BatchShare>(1);
    t.run(TakeShare{plan, batch, process, processes, share});
    t.expect(share, {2, 1 + begin, end - begin, before[1 + end] - before[1 + begin], begin, 5,
                     empty, before[1 + begin] - 7, 30, empty});
  }
}

void move_rows(Trial& t, const int& empty) {
  constexpr int kFirst = 3, kOwn = 4, kTotal = 9, kWidth = 20;
  const Rows whole = t.rows(kTotal);
  Rows part = t.rows(kOwn);
  part.share = t.one(Share{kFirst, kTotal, empty});
  const Tensor x = t.input(kTotal, kWidth);
  const Tensor taken = t.output(kOwn, kWidth), placed = t.sink(kTotal, kWidth);
  t.run(MoveRows{part, whole, x, taken});
  t.run(MoveRows{whole, part, taken, placed});

  Dense wanted(kTotal, kWidth);
  for (int r = kFirst; r < kFirst + kOwn && empty == 0; ++r) {
    for (int c = 0; c < kWidth; ++c) wanted[r][c] = x[r][c];
  }
  t.expect(placed, wanted);
}

}  // namespace

Cases process_cases() {
  return {
      {"share/of_two", take_shares, {0, 2, 5}},
      {"share/of_three", take_shares, {0, 2, 3, 5}},
      {"share/some_empty", take_shares, {0, 2, 2, 2, 3, 3, 5}},
      {"share/moved_rows", move_rows, 0},
      {"share/no_rows_moved", move_rows, 1},
  };
}

}  // namespace hyperclr::op_tests
