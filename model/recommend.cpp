#include "model/recommend.h"

#include <algorithm>

#include "model/errors.h"
#include "model/scorer.h"

namespace hyperclr {

void recommend(Device& device, const Model& model, const Histories& histories,
               std::span<const int32_t> users, int32_t k, const TakeList& take) {
  if (k < 1) throw UsageError("a list must have at least one item");
  std::vector<Query> queries;
  queries.reserve(users.size());
  for (const int32_t user : users) {
    queries.push_back({user, static_cast<int32_t>(histories.offsets[user + 1])});
  }
  std::vector<Recommendation> best;
  Scorer(device, model, histories, queries, Scorer::Targets::none)
      .for_each_query([&](size_t query, std::span<const float> scores) {
        select_best(scores, k, best);
        take(users[query], best);
      });
}

}  // namespace hyperclr
