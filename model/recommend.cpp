#include "model/recommend.h"

#include <algorithm>

#include "model/errors.h"
#include "model/scorer.h"

namespace hyperclr {
namespace {

// Keeps the best so far in a heap with the worst on top. Most scores fail the one comparison.
void select_best(std::span<const float> scores, size_t k, std::vector<Recommendation>& best) {
  const auto place = [](Recommendation r) { return std::pair(-r.score, r.item); };
  best.clear();
  float bar = kImpossible;
  for (int32_t item = 0; item < std::ssize(scores); ++item) {
    if (scores[item] <= bar) continue;
    if (std::isnan(scores[item])) throw NotFinite("a score is not finite; train the model again");
    if (best.size() == k) {
      std::ranges::pop_heap(best, {}, place);
      best.pop_back();
    }
    best.push_back({item, scores[item]});
    std::ranges::push_heap(best, {}, place);
    if (best.size() == k) bar = best.front().score;
  }
  std::ranges::sort_heap(best, {}, place);
}

}  // namespace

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
