#include "model/rank/blend_tuning.h"

#include <algorithm>
#include <bit>

#include "model/rank/choice_model.h"

namespace hyperclr {
namespace {

// Only the top of a ranking counts, so the weights are tuned there.
constexpr int32_t kCandidates = 64;
// These bound time and memory. A few dozen weights gain nothing from more.
constexpr size_t kMostQueries = 50'000;
constexpr int32_t kMostChoices = 8000;
constexpr size_t kQueriesAPart = 2048;
// Before any evidence, a signal's effect on a logit is taken to lie within about 1 / √kCaution.
constexpr double kCaution = 30;

using Numbers = std::array<float, Signals::kCount>;

std::vector<Query> subset_of(std::span<const Query> queries) {
  std::vector<Query> drawn(queries.begin(), queries.end());
  std::erase_if(drawn, [](const Query& query) { return query.cold; });
  std::ranges::sort(drawn, {}, [draws = Random(0, Draw::shuffle)](const Query& query) {
    return draws.bits(query.end);
  });
  drawn.resize(std::min(drawn.size(), kMostQueries));
  return drawn;
}

}  // namespace

Signals::Row tune_blend(const DeviceModel& model, Signals& signals, const Histories& log,
                        std::span<const Query> queries, const Poll& poll) {
  const std::vector<Query> drawn = subset_of(queries);
  Scorer scorer(model, log, drawn, {.ranks = true, .listed = kCandidates, .for_choices = true});
  std::span<const Query> part;
  Choices choices(Signals::kCount, model.device.host_threads());
  std::vector<Recommendation> candidates;
  const auto add_choice = [&](size_t q, std::span<const Recommendation> list) {
    if (choices.size() == kMostChoices || scorer.rank_of(q).full > kCandidates) return;
    const Query& query = part[q];
    candidates.assign(list.begin(), list.end());
    std::erase_if(candidates, [](Recommendation option) { return option.score == 0; });
    const auto target = std::ranges::find(candidates, log.items[query.end], &Recommendation::item);
    if (target == candidates.end()) return;
    const int64_t first = log.offsets[query.user];
    const auto rows = signals.describe(recent_part(log, first, query.end), candidates);
    choices.add({&rows.front().logit, rows.size() * Signals::kCount},
                static_cast<int32_t>(target - candidates.begin()));
  };
  for (size_t done = 0; done < drawn.size() && choices.size() < kMostChoices; done += part.size()) {
    part = std::span(drawn).subspan(done, std::min(drawn.size() - done, kQueriesAPart));
    scorer.load(log, part);
    scorer.rank_targets({}, add_choice, poll);
  }

  const auto network_alone = std::bit_cast<Numbers>(Signals::Row{.logit = 1});
  Numbers weights;
  std::ranges::copy(choices.fit({network_alone.begin(), network_alone.end()}, kCaution, poll),
                    weights.begin());
  return std::bit_cast<Signals::Row>(weights);
}

}  // namespace hyperclr
