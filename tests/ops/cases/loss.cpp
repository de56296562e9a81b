#include <array>

#include "tests/ops/inputs.h"
#include "tests/ops/table.h"
#include "tests/reference/layers.h"

namespace hyperclr::op_tests {
namespace {

enum Extras { kNone = 0, kOffsets = 1, kHidden = 2, kBoth = 3 };

struct LossShape {
  int queries;
  int candidates;
  int dim;
  Extras extras = kNone;
  double bound = 1;
  int slots = 3;  // with none, each query's target is its own number
  Precision precision = Precision::fp32;
};

// Bit q % 64 of [q / 64][c] is set where the logit is ruled out.
std::vector<Word> as_bits(const Dense& mask) {
  std::vector<Word> words(ceil_div(mask.rows, 64) * mask.width);
  for (int q = 0; q < mask.rows; ++q) {
    for (int c = 0; c < mask.width; ++c) {
      if (mask[q][c] == reference::kRuledOut) words[q / 64 * mask.width + c] |= Word{1} << q % 64;
    }
  }
  return words;
}

// Adds each query's targets to `shares`. Some slots are unused, and candidate 0 is a hub.
Targets draw_targets(Trial& t, int slots, Dense& shares) {
  if (slots == 0) {
    for (int q = 0; q < shares.rows; ++q) shares[q][q] = 1;
    return {};
  }
  Integers candidates(shares.rows * slots, -1);
  Dense weights(shares.rows, slots);
  for (int q = 0; q < shares.rows; ++q) {
    const int present = slots - q % slots;
    for (int k = 0; k < present; ++k) {
      const int c = candidates[q * slots + k] = k == 1 ? 0 : t.below(shares.width);
      shares[q][c] += weights[q][k] = 2. * (present - k) / (present * (present + 1));
    }
  }
  return {t.list(candidates, slots), t.input(weights)};
}

void cross_entropy(Trial& t, const LossShape& shape) {
  constexpr float kWeight = 0.7F;
  t.tolerance *= 2 * shape.bound * shape.bound;  // a logit's rounding error grows with its size
  const int n = shape.queries, m = shape.candidates;
  const bool has_offsets = (shape.extras & kOffsets) != 0, hides = (shape.extras & kHidden) != 0;
  Tensor queries = t.input(n, shape.dim, shape.bound);
  Tensor candidates = t.input(m, shape.dim, shape.bound);
  // The softmax weights are rounded too, and each back end rounds them at a scale of its own.
  if (shape.precision == Precision::bf16) {
    t.tolerance = 1e-2;
    for (Tensor* x : {&queries, &candidates}) t.overwrite(*x, map(*x, reference::nearest_bf16));
  }
  const Tensor offsets = t.input(1, m, has_offsets ? 3 : 0);
  Dense shares(n, m);
  const Targets targets = draw_targets(t, shape.slots, shares);
  // Query 0 sees only its targets, so whole tiles of its logits are hidden.
  const Dense mask = reference::tabulate(n, m, [&](int q, int c) {
    return hides && shares[q][c] == 0 && (q == 0 || t.below(3) == 0) ? reference::kRuledOut : 0;
  });

  Logits logits{t.rows(n), queries, t.rows(m), candidates};
  logits.precision = shape.precision;
  if (has_offsets) logits.offsets = offsets.data();
  if (hides) logits.hidden = t.list(as_bits(mask), m);
  Tensor loss = t.total(1, 1);
  t.overwrite(loss, Dense(1, 1, 1));  // a scale for the tolerance, where the term itself is 0
  const Tensor dqueries = t.sink(n, shape.dim), dcandidates = t.sink(m, shape.dim);
  t.run(CrossEntropy{logits, targets, kWeight, loss.data(), dqueries, dcandidates});

  const auto formula = [&] {
    const Dense scores = reference::linear(queries, transpose(candidates), offsets) + mask;
    return Dense(1, 1, kWeight * reference::cross_entropy(scores, shares));
  };
  t.expect(loss, formula());
  t.expect_gradients(formula, Dense(1, 1, 1), {{queries, dqueries}, {candidates, dcandidates}});
}

void cross_entropy_bf16(Trial& t, const LossShape& shape) {
  LossShape narrow = shape;
  narrow.precision = Precision::bf16;
  cross_entropy(t, narrow);
}

// The logits come from rounded inputs, and their totals keep the accuracy of fp32.
void totals_bf16(Trial& t, const LossShape& shape) {
  const int n = shape.queries, m = shape.candidates;
  const Tensor queries = t.input(n, shape.dim), candidates = t.input(m, shape.dim);
  const Tensor totals = t.output(1, n);
  const Logits logits{t.rows(n), queries, t.rows(m), candidates, nullptr, {}, Precision::bf16};
  t.run(LogSumExp{logits, 1, totals.data(), t.sink(n, shape.dim), t.sink(m, shape.dim)});
  const Dense scores = product(map(queries, reference::nearest_bf16),
                               transpose(map(candidates, reference::nearest_bf16)));
  t.expect(totals, reference::tabulate(1, n, [&](int, int q) {
             double total = 0;
             for (int c = 0; c < m; ++c) total += std::exp(scores[q][c]);
             return std::log(total);
           }));
}

void contrast(Trial& t, const Size& size) {
  cross_entropy(t, {.queries = size.rows, .candidates = size.rows, .dim = size.dim, .slots = 0});
}

void check_binary(Trial& t, Tensor queries, Tensor candidates, const Integers& targets,
                  Precision precision = Precision::fp32) {
  const int n = queries.rows, m = candidates.rows;
  Tensor loss = t.total(1, 1);
  t.overwrite(loss, Dense(1, 1, 1));
  const Tensor dqueries = t.sink(n, queries.width), dcandidates = t.sink(m, queries.width);
  t.run(BinaryCrossEntropy{t.rows(n), queries, m, candidates, t.list(targets), precision,
                           loss.data(), dqueries, dcandidates});
  const auto formula = [&] {
    return Dense(1, 1,
                 reference::binary_cross_entropy(product(queries, transpose(candidates)), targets));
  };
  t.expect(loss, formula());
  t.expect_gradients(formula, Dense(1, 1, 1), {{queries, dqueries}, {candidates, dcandidates}});
}

// Inputs that bf16 holds exactly give the same logits in either precision.
void binary(Trial& t, const LossShape& shape) {
  t.tolerance *= 2 * shape.bound * shape.bound;
  const auto exact = [&](int rows) {
    return t.input(map(t.random(rows, shape.dim, shape.bound), reference::nearest_bf16));
  };
  const Tensor queries = exact(shape.queries), candidates = exact(shape.candidates);
  check_binary(t, queries, candidates, t.indices(queries.rows, candidates.rows), shape.precision);
}

// Candidate 1 leads by anything from a tie with candidate 2 to far more than fp32 can exponentiate.
// It is the target of every other query.
void binary_near_certainty(Trial& t) {
  constexpr std::array kLeads{0., 0.5, 1., 1.5, 4., 20., 100., 1000.};
  constexpr int kCandidates = 8, kQueries = 2 * kLeads.size();
  const Dense logits = reference::tabulate(kQueries, kCandidates, [&](int q, int c) {
    return c == 1 ? kLeads[q / 2] : c == 2 ? 0 : -2 - c / 4.;
  });
  const Dense unit =
      reference::tabulate(kCandidates, kCandidates, [](int r, int c) { return r == c ? 1. : 0.; });
  Integers targets(kQueries, 1);
  for (int q = 0; q < kQueries; q += 2) targets[q] = 5;
  check_binary(t, t.input(logits), t.input(unit), targets);
}

struct HistoryShape {
  Integers lengths;
  int items;
};

void hide_inputs(Trial& t, const HistoryShape& shape) {
  constexpr int kSlots = 3;
  const Packed packed(t, shape.lengths);
  const int n = packed.tokens;
  const Integers items = t.indices(n, shape.items);
  Integers targets = t.indices(n * kSlots, shape.items + 1);
  for (int& target : targets) --target;
  const auto hidden = t.list(as_bits(Dense(n, shape.items)), shape.items);
  t.run(HideInputs{packed.packing.tokens, packed.packing, t.list(items), t.list(targets, kSlots),
                   hidden});

  Dense mask(n, shape.items);
  for (int token = 0; token < n; ++token) {
    for (int age = 0; age <= packed.positions[token]; ++age) {
      mask[token][items[token - age]] = reference::kRuledOut;
    }
    for (int k = 0; k < kSlots; ++k) {
      if (const int target = targets[token * kSlots + k]; target >= 0) mask[token][target] = 0;
    }
  }
  Trial::require(t.read<Word>(hidden) == as_bits(mask),
                 "the inputs that are not targets are hidden");
}

// The first list has no gain, and the others have several.
void list_loss(Trial& t, const Integers& sizes) {
  Integers offsets{0};
  for (const int size : sizes) offsets.push_back(offsets.back() + size);
  const int lists = count(sizes), n = offsets.back();
  Tensor outputs = t.input(n, 8, 2);
  const Tensor starts = t.input(1, n, 4);
  const Tensor weights = t.input(map(t.random(1, lists), [](double x) { return 1 + x; }));
  const Tensor gains = t.input(reference::tabulate(1, n, [&](int, int c) {
    return c < offsets[1] || t.below(3) != 0 ? 0 : 0.25 * (1 + c % 2);
  }));
  const Tensor doutputs = t.output(n, 8), losses = t.output(1, lists);
  t.run(ListLoss{t.rows(lists), t.list(offsets), weights.data(), starts.data(), gains.data(),
                 outputs, doutputs, losses.data()});
  const auto formula = [&] {
    return reference::tabulate(1, lists, [&](int, int list) {
      const auto odds = [&](int c) { return std::exp(starts[0][c] + outputs[c][0]); };
      double total = 0, loss = 0;
      for (int c = offsets[list]; c < offsets[list + 1]; ++c) total += odds(c);
      for (int c = offsets[list]; c < offsets[list + 1]; ++c) {
        const double chance = odds(c) / (1 + odds(c));
        loss -= gains[0][c] * std::log(odds(c) / total) +
                weights[0][list] * std::log(gains[0][c] > 0 ? chance : 1 - chance);
      }
      return loss;
    });
  };
  t.expect(losses, formula());
  t.expect_gradients(formula, Dense(1, lists, 1), {{outputs, doutputs}});
}

}  // namespace

Cases loss_cases() {
  return {
      {"cross_entropy/one_query", cross_entropy, {1, 5, 16}},
      {"cross_entropy/one_candidate", cross_entropy, {3, 1, 16}},
      {"cross_entropy/whole_tiles", cross_entropy, {64, 192, 16}},
      {"cross_entropy/many_queries", cross_entropy, {4 * kQueryTile + 9, 21, 24}},
      // So many that a CPU takes them in two groups.
      {"cross_entropy/two_groups", cross_entropy, {32 * kQueryTile + 9, 5, 8}},
      {"cross_entropy/many_candidates", cross_entropy, {3, 1700, 16}},
      // So many that a GPU's blocks each take more than one tile of them.
      {"cross_entropy/whole_catalogue", cross_entropy, {2, 40'001, 8}},
      {"cross_entropy/offsets", cross_entropy, {9, 70, 72, kOffsets}},
      {"cross_entropy/hidden", cross_entropy, {67, 150, 24, kBoth}},
      {"cross_entropy/dim_136", cross_entropy, {7, 67, 136}},
      {"cross_entropy/dim_512", cross_entropy, {3, 7, 512}},
      {"cross_entropy/large_logits", cross_entropy, {11, 131, 24, kHidden, 8}},
      {"cross_entropy_bf16/one_query", cross_entropy_bf16, {1, 5, 16}},
      {"cross_entropy_bf16/many_queries", cross_entropy_bf16, {4 * kQueryTile + 41, 21, 24}},
      {"cross_entropy_bf16/two_groups", cross_entropy_bf16, {32 * kQueryTile + 41, 5, 8}},
      {"cross_entropy_bf16/many_candidates", cross_entropy_bf16, {3, 1701, 64}},
      {"cross_entropy_bf16/hidden", cross_entropy_bf16, {67, 150, 128, kBoth, 0.5}},
      {"cross_entropy_bf16/dim_136", cross_entropy_bf16, {7, 67, 136, kOffsets, 0.5}},
      {"cross_entropy_bf16/dim_512", cross_entropy_bf16, {3, 7, 512, kNone, 0.3}},
      {"cross_entropy_bf16/large_logits", cross_entropy_bf16, {11, 131, 24, kHidden, 8}},
      {"cross_entropy_bf16/totals", totals_bf16, {37, 203, 40}},
      {"binary_loss/one_query", binary, {1, 5, 16}},
      {"binary_loss/two_candidates", binary, {9, 2, 16}},
      {"binary_loss/two_chunks", binary, {8 * kQueryTile + 9, 7, 8}},
      {"binary_loss/many_candidates", binary, {3, 1701, 16}},
      {"binary_loss/dim_136", binary, {7, 67, 136}},
      {"binary_loss/large_logits", binary, {11, 131, 24, kNone, 8}},
      {"binary_loss/bf16",
       binary,
       {.queries = 37, .candidates = 203, .dim = 40, .precision = Precision::bf16}},
      {"binary_loss/near_certainty", binary_near_certainty},
      {"list_loss/single_candidates", list_loss, {1, 1, 1, 1}},
      {"list_loss/long_lists", list_loss, {9, 186, 2, 67}},
      {"contrast/one_pair", contrast, {1, 16}},
      {"contrast/two_tiles", contrast, {69, 24}},
      {"hide_inputs/one_event", hide_inputs, {{1}, 50}},
      {"hide_inputs/repeated_items", hide_inputs, {{40, 1, 50, 1, 45}, 23}},
  };
}

}  // namespace hyperclr::op_tests
