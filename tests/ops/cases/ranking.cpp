#include "tests/reference/ranking.h"

#include <algorithm>
#include <bit>

#include "tests/ops/inputs.h"
#include "tests/ops/table.h"
#include "tests/reference/blend.h"
#include "tests/reference/layers.h"

namespace hyperclr::op_tests {
namespace {

// Histories in a log, each followed by its target. A window holds only the newest few events, and
// the filter and the prior must look further back.
struct Histories {
  Histories(Trial& t, const Lists& histories, const Integers& targets)
      : rows(t.rows(count(targets))) {
    Integers log;
    std::vector<Window> cut(histories.size());
    for (int user = 0; user < count(histories); ++user) {
      const int first = count(log), end = first + count(histories[user]);
      cut[user] = {user, first, greater(first, end - 3), end, end + 1};
      log.insert(log.end(), histories[user].begin(), histories[user].end());
      log.push_back(targets[user]);
    }
    windows = upload_windows(t, cut);
    items = far(t.list(log));
    const Integers places = counting(count(log));
    times = far(t.list(std::vector<int64_t>(places.begin(), places.end())));
  }

  Rows rows;
  const Window* windows;
  const int32_t* items;
  const int64_t* times;
};

Dense padded(const Dense& x, double filler) {
  return side_by_side(x, Dense(x.rows, round_up(x.width, 4) - x.width, filler));
}

struct CatalogueShape {
  int queries;
  int items;
  int dim;
  Precision precision;
};

void score_candidates(Trial& t, const CatalogueShape& shape) {
  const auto [n, items, dim, precision] = shape;
  const Tensor queries = t.input(n, dim), table = t.input(items, dim);
  PackedCandidates packed{items, dim, precision};
  packed.data = t.list(std::vector<float>(packed.size()));
  const Tensor logits = t.output(n, items), last = t.output(1, items);
  t.give_up_spare_rows(logits);
  t.run(PackCandidates{table, packed});
  t.run(ScoreCandidates{t.rows(n), queries, packed, logits});
  t.run(ScoreCandidates{{1}, queries.matrix.from_row(n - 1), packed, last});

  const auto as_input = [&](const Dense& x) {
    return shape.precision == Precision::bf16 ? map(x, reference::nearest_bf16) : x;
  };
  t.expect(logits, product(as_input(queries), transpose(as_input(table))));
  const Dense together = t.read(logits), alone = t.read(last);
  Trial::require(std::equal(alone.values.begin(), alone.values.end(), &together[n - 1][0]),
                 "a query scores the same alone as in a batch");
}

struct ScoreShape {
  int items;
  bool filter_seen;
  float prior_weight;
  double bound = 3;
  bool blend = false;
};

// Random tables, and the logits that they make of a history's.
struct RandomBlend {
  static constexpr float kMoment = 2;  // events are a microsecond apart

  RandomBlend(Trial& t, const Lists& neighbours)
      : by_item(t.random(LogitBlend::kItemRows, count(neighbours), 0.5)),
        repeats(t.random(Repeat::kSignals, 1, 0.5)) {
    const int items = count(neighbours);
    const float* values[3];
    for (int age = 0; age < 3; ++age) {
      links[age] = Dense(items, items);
      for (int item = 0; item < items; ++item) {
        for (const int other : neighbours[item]) links[age][item][other] = t.below(64) / 32. - 1;
      }
      values[age] = upload_graph(t, neighbours, links[age]).values;
    }
    on_device = {t.input(padded(by_item, 0)),
                 values[0],
                 values[1],
                 t.list(std::vector<float>(repeats.values.begin(), repeats.values.end())),
                 values[2],
                 kMoment};
  }

  void apply(const Integers& history, bool filter_seen, double* logits) const {
    const int items = by_item.width;
    const Dense seen = reference::repeat_signals(items, history);
    const Integers times = counting(count(history));
    const Dense weights =
        reference::link_weights(items, {history, {times.begin(), times.end()}}, kMoment);
    const Dense linked =
        product(gather(weights, {0}), links[0]) + product(gather(weights, {1}), links[1]) +
        product(gather(weights, {2}), links[2]) + transpose(product(seen, repeats));
    double top = reference::kRuledOut;
    for (int j = 0; j < items; ++j) {
      if (!filter_seen || std::ranges::count(history, j) == 0) top = greater(top, logits[j]);
    }
    if (top == reference::kRuledOut) return;
    const double length = reference::log_length(history);
    for (int j = 0; j < items; ++j) {
      logits[j] = (logits[j] - top) * (by_item[0][j] + length * by_item[1][j]) + by_item[2][j] +
                  length * by_item[3][j] + linked[0][j];
    }
  }

  Dense by_item;
  Dense repeats;
  Dense links[3];
  LogitBlend on_device;
};

void final_scores(Trial& t, const ScoreShape& shape) {
  const int items = shape.items;
  t.tolerance *= greater(1., shape.bound / 10);  // an exponential magnifies its argument's error
  const Lists histories{{0},
                        t.indices(6, items),
                        Integers(4, items - 1),
                        t.indices(LogitBlend::kLinkedAges + 9, items),
                        counting(items)};
  const int n = count(histories);
  Lists neighbours(items);
  Dense prior(items, items);
  for (int item = 0; item < items; ++item) {
    neighbours[item] = distinct_indices(t, item == 0 ? items : item % 4, items);
    for (const int other : neighbours[item]) prior[item][other] = t.below(64) / 256.;
  }
  Dense logits = t.random(n, items, shape.bound);
  const Tensor scores = t.input(padded(logits, NAN));
  const Histories log(t, histories, Integers(n));
  FinalScores op{.rows = log.rows, .windows = log.windows, .log_items = log.items};
  op.mixture = {upload_graph(t, neighbours, prior), shape.prior_weight};
  op.filter = {items, shape.filter_seen};
  op.scores = scores;
  if (shape.blend) {
    t.tolerance *= 3;
    const RandomBlend blend(t, neighbours);
    op.mixture.blend = blend.on_device;
    op.log_times = log.times;
    for (int r = 0; r < n; ++r) blend.apply(histories[r], shape.filter_seen, logits[r]);
  }
  t.run(op);
  t.expect(scores, padded(reference::final_scores(logits, histories, shape.filter_seen, prior,
                                                  shape.prior_weight),
                          reference::kRuledOut));
}

struct LookUpShape {
  int items;
  int distinct_scores;
};

// Some scores are ruled out. Row r ranks r of its items, and two of each row's are no columns.
void look_up(Trial& t, const LookUpShape& shape) {
  constexpr int kRows = 5;
  const int items = shape.items;
  const Dense scores = reference::tabulate(kRows, items, [&](int, int) {
    return t.below(9) == 0 ? reference::kRuledOut : t.below(shape.distinct_scores) / 1024.;
  });
  std::vector<LookUpScores::Run> runs;
  Integers named, wanted;
  for (int r = 0; r < kRows; ++r) {
    Integers own = t.indices(r + 70 * (r % 2), items);
    own.insert(own.begin() + r / 2, {-1, items + 4});
    runs.push_back({count(named), count(named) + r, count(named) + count(own)});
    for (int place = 0; const int item : own) {
      const double score = item < 0 || item >= items ? reference::kRuledOut : scores[r][item];
      const bool ranked = place++ < r && score != reference::kRuledOut;
      named.push_back(item);
      wanted.insert(wanted.end(), {std::bit_cast<int>(static_cast<float>(score)),
                                   ranked ? reference::rank(scores[r], item, counting(items)) : 0});
    }
  }
  const auto found = t.blank<LookUpScores::Found>(count(named));
  t.run(LookUpScores{t.rows(kRows), t.list(runs), t.list(named),
                     t.input(padded(scores, reference::kRuledOut)), found});
  t.expect(found, wanted);
}

// What is not allowed keeps its part in the softmax.
void allowed_items(Trial& t, const int& items) {
  const Lists histories{{0}, {1, 2}};
  const Dense logits = t.random(2, items, 3);
  Dense wanted = reference::final_scores(logits, histories, true, Dense(items, items), 0);
  Dense peaks(1, 2);
  std::vector<uint32_t> words(ceil_div(items, 32), UINT32_MAX);
  for (int item = 0; item < items; ++item) {
    for (const int r : {0, 1}) peaks[0][r] = greater(peaks[0][r], wanted[r][item]);
    if (item / 32 == 1 || t.below(3) != 0) continue;
    words[item / 32] ^= 1U << item % 32;
    wanted[0][item] = wanted[1][item] = reference::kRuledOut;
  }
  const Histories log(t, histories, {0, 0});
  const Tensor scores = t.input(padded(logits, NAN)), found_peaks = t.output(1, 2);
  t.run(FinalScores{log.rows, log.windows, log.items, nullptr, Mixture(),
                    ItemFilter{items, true, t.list(words)}, scores, found_peaks.data()});
  t.expect(scores, padded(wanted, reference::kRuledOut));
  t.expect(found_peaks, peaks);
}

// The filter is on, and the logits are constant but for one.
void special_peaks(Trial& t) {
  constexpr int kItems = 301, kRival = 290;
  const Lists histories{{1}, counting(kItems), {1}, {1}};
  Dense logits(4, kItems);
  logits[0][kRival] = 500;
  logits[2][kRival] = NAN;
  logits[3][kRival] = INFINITY;
  const Histories log(t, histories, Integers(4));
  const auto peaks = t.blank<float>(4);
  t.run(FinalScores{log.rows, log.windows, log.items, nullptr, Mixture(), ItemFilter{kItems, true},
                    t.input(padded(logits, 0)), peaks});
  const std::vector<float> found = t.read<float>(peaks);
  Trial::require(found[0] == 1 && found[1] == 0, "a sure item has 1, and an empty row 0");
  Trial::require(std::isnan(found[2]) && std::isnan(found[3]), "a bad logit shows");
}

struct BestShape {
  int items;
  int k;
  int distinct_scores;  // of which one is impossible
};

void select_best(Trial& t, const BestShape& shape) {
  constexpr int kRows = 3;
  const auto [items, k, distinct_scores] = shape;
  Dense scores(kRows, items);
  Integers wanted;
  for (int r = 0; r < kRows; ++r) {
    std::vector<std::pair<float, int>> ranked;
    for (int item = 0; item < items; ++item) {
      const int level = t.below(distinct_scores);
      scores[r][item] = level == 0 ? reference::kRuledOut : level - 3;
      if (level > 0) ranked.emplace_back(3 - level, item);
    }
    std::ranges::sort(ranked);
    ranked.resize(k, {INFINITY, -1});
    for (const auto& [negated, item] : ranked) {
      wanted.insert(wanted.end(), {item, std::bit_cast<int>(0 - negated)});
    }
  }
  const auto best = t.blank<SelectBest::Entry>(kRows, k);
  t.run(SelectBest{t.rows(kRows), t.input(scores), best});
  t.expect(best, wanted);
}

}  // namespace

Cases ranking_cases() {
  return {
      {"score_candidates/one_item", score_candidates, {3, 1, 16, Precision::fp32}},
      {"score_candidates/odd_sizes", score_candidates, {11, 203, 72, Precision::fp32}},
      {"score_candidates/bf16", score_candidates, {71, 203, 64, Precision::bf16}},
      {"score_candidates/bf16_dim_24", score_candidates, {1, 64, 24, Precision::bf16}},
      {"score_candidates/bf16_dim_512", score_candidates, {7, 67, 512, Precision::bf16}},
      {"final_scores/one_item",
       final_scores,
       {.items = 1, .filter_seen = false, .prior_weight = 0.4F}},
      {"final_scores/softmax_alone", final_scores, {64, false, 0}},
      {"final_scores/prior", final_scores, {37, false, 0.8F}},
      {"final_scores/filter_and_prior", final_scores, {1101, true, 0.2F}},
      {"final_scores/large_logits", final_scores, {203, true, 0.1F, 300}},
      {"final_scores/blend_and_repeats", final_scores, {37, false, 0, 3, true}},
      {"final_scores/blend_of_a_long_history", final_scores, {301, false, 0.2F, 3, true}},
      {"final_scores/blend_and_filter", final_scores, {203, true, 0.1F, 3, true}},
      {"final_scores/allowed", allowed_items, 101},
      {"final_scores/allowed_long_rows", allowed_items, 1101},
      {"final_scores/special_peaks", special_peaks},
      {"look_up/one_item", look_up, {.items = 1, .distinct_scores = 9}},
      {"look_up/constant_scores", look_up, {37, 1}},
      {"look_up/ties", look_up, {203, 6}},
      {"look_up/long_rows", look_up, {1101, 1024}},
      {"select_best/fewer_than_wanted", select_best, {.items = 12, .k = 20, .distinct_scores = 4}},
      {"select_best/ties", select_best, {1100, 64, 30}},
      {"select_best/mostly_impossible", select_best, {1100, 20, 2}},
      {"select_best/long_rows", select_best, {70'000, 10, 1 << 20}},
  };
}

}  // namespace hyperclr::op_tests
