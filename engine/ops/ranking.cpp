#include "engine/ops/ranking.h"

namespace hyperclr {

Tensor score_items(const Tensor& queries, const Tensor& items, const Batch& batch,
                   const ScoringRules& rules) {
  constexpr int32_t kCacheLine = 16;
  Tape& tape = *queries.tape;
  tape.begin("score items");
  const int32_t count = items.rows.capacity;
  const Tensor scores = tape.tensor(queries.rows, round_up(count, kCacheLine));
  tape.run(Product{.rows = queries.rows,
                   .x = queries.value,
                   .w = items.value,
                   .y = {scores.value.columns(0, count)},
                   .transposed = true});
  tape.run(FinalScores{scores.rows, batch.windows, rules.log_items, count, rules.filter_seen,
                       rules.prior, rules.prior_weight, scores.value});
  return scores;
}

const Rank* rank_targets(const Tensor& scores, const Batch& batch, const int32_t* log_items,
                         Matrix<const int32_t> negatives) {
  Tape& tape = *scores.tape;
  tape.begin("rank targets");
  Rank* ranks = tape.output<Rank>(scores.rows).data;
  tape.run(RankTargets{scores.rows, batch.windows, log_items, scores.value, negatives, ranks});
  return ranks;
}

}  // namespace hyperclr
