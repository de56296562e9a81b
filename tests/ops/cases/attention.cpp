#include "tests/ops/inputs.h"
#include "tests/ops/table.h"

namespace hyperclr::op_tests {
namespace {

struct AttentionShape {
  Integers lengths;
  int dim;
  int heads;
  float dropout = 0;
  double bound = 1;
  bool biased = true;
  bool paired = false;
};

constexpr uint32_t kSite = 5;

// Every third window has no times.
std::vector<int64_t> draw_times(Trial& t, const Packed& packed) {
  std::vector<int64_t> times = rising_times(t, packed.tokens);
  for (int token = 0; token < packed.tokens; ++token) {
    if (packed.window_of[token] % 3 == 2) times[token] = kUnknownTime;
  }
  return times;
}

void attention(Trial& t, const AttentionShape& shape) {
  t.tolerance *= 2 * shape.bound * shape.bound;  // a score's rounding error grows with its size
  const Packed packed(t, shape.lengths);
  const int n = packed.tokens, dim = shape.dim, heads = shape.heads;
  int max_len = 0;
  for (const int length : shape.lengths) max_len = greater(max_len, length);
  const std::vector<int64_t> times = draw_times(t, packed);
  Tensor qkv = t.input(n, 3 * dim, shape.bound);
  Tensor biases = t.input(heads, kTimeBuckets + max_len, shape.biased ? 0.2 : 0);
  const Tensor y = t.output(n, dim), dy = t.input(n, dim);
  const Tensor dqkv = t.output(n, 3 * dim), dbiases = t.total(heads, biases.width);
  const Random* draws = shape.dropout > 0 ? t.list(row_streams(n)).data : nullptr;
  Tensor pairs = t.input(n, shape.paired ? round_up(max_len, 4) : 4, 2);
  const Tensor dpairs = t.sink(n, pairs.width);
  const Attention op{packed.packing,
                     heads,
                     max_len,
                     qkv,
                     shape.biased ? biases.matrix : Out{},
                     t.list(times),
                     draws,
                     kSite,
                     shape.dropout,
                     y,
                     t.output(n, heads),
                     shape.paired ? pairs.matrix : Out{}};
  t.run(op);
  t.run(AttentionBackward{op, dy, dqkv, shape.biased ? dbiases.data() : nullptr, dpairs});

  std::vector<reference::Time> known(n);
  for (int token = 0; token < n; ++token) known[token] = if_known(times[token]);
  std::vector<Dense> masks(heads);
  for (int head = 0; head < heads; ++head) {
    masks[head] = dropout_mask(n, max_len, kSite, shape.dropout, head * kLongestWindow);
  }
  const auto formula = [&] {
    return reference::attention(qkv, biases, packed.positions, known, masks,
                                shape.paired ? Dense(pairs) : Dense());
  };
  t.expect(y, formula());
  t.expect_gradients(formula, dy, {{qkv, dqkv}});
  if (shape.biased) t.expect_gradients(formula, dy, {{biases, dbiases}});
  if (shape.paired) t.expect_gradients(formula, dy, {{pairs, dpairs}});
}

// The window lies across the bounds of tiles in another way after each number of tokens.
void same_wherever_it_lies(Trial& t) {
  constexpr int kLength = 50, kDim = 24;
  const Dense window = t.random(kLength, 3 * kDim, 3);
  std::vector<double> first;
  for (const int before : {1, 13, 32, 45}) {
    const Packed packed(t, {before, kLength});
    const Dense qkv = reference::tabulate(packed.tokens, 3 * kDim, [&](int r, int c) {
      return r < before ? 1 : window[r - before][c];
    });
    const Tensor y = t.output(packed.tokens, kDim);
    t.run(Attention{.packing = packed.packing,
                    .heads = 2,
                    .max_len = kLength,
                    .qkv = t.input(qkv),
                    .y = y,
                    .log_totals = t.output(packed.tokens, 2)});
    const Dense found = t.read(y);
    const std::vector own(found.values.end() - int64_t{kLength} * kDim, found.values.end());
    if (first.empty()) first = own;
    Trial::require(own == first, "a window's bits do not depend on those before it");
  }
}

}  // namespace

// A GPU's tiles hold 32 tokens, and the CPU's strips 24.
Cases attention_cases() {
  const Integers mixed{5, 1, 30, 1, 9};
  return {
      {"attention/one_event", attention, {{1}, 16, 2}},
      {"attention/short_windows", attention, {flatten(Lists(9, {1, 1, 2})), 16, 1}},
      {"attention/heads_of_1", attention, {{3, 1, 7}, 16, 16}},
      {"attention/heads_of_3", attention, {{9, 2, 5}, 24, 8}},
      {"attention/heads_of_12", attention, {mixed, 24, 2}},
      {"attention/heads_of_32", attention, {mixed, 64, 2}},
      {"attention/heads_of_40", attention, {mixed, 80, 2}},
      {"attention/heads_of_68", attention, {{4, 11}, 136, 2}},
      {"attention/dim_512", attention, {{3, 2}, 512, 2}},
      {"attention/on_tile_bounds", attention, {{32, 24, 8, 48, 16}, 16, 1}},
      {"attention/across_tiles", attention, {{31, 101, 2}, 16, 2}},
      {"attention/wherever_it_lies", same_wherever_it_lies},
      {"attention/longest_window", attention, {{kLongestWindow}, 8, 1}},
      {"attention/dropout",
       attention,
       {.lengths = {3, 70, 1, 6}, .dim = 72, .heads = 2, .dropout = 0.3F}},
      {"attention/no_biases",
       attention,
       {.lengths = {3, 40, 1}, .dim = 24, .heads = 2, .dropout = 0.3F, .biased = false}},
      {"attention/pair_biases",
       attention,
       {.lengths = {3, 41, 1, 6},
        .dim = 80,
        .heads = 2,
        .dropout = 0.3F,
        .biased = false,
        .paired = true}},
      {"attention/all_biases",
       attention,
       {.lengths = mixed, .dim = 24, .heads = 3, .paired = true}},
      {"attention/large_scores", attention, {.lengths = mixed, .dim = 24, .heads = 2, .bound = 12}},
  };
}

}  // namespace hyperclr::op_tests
