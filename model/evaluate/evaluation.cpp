#include "model/evaluate/evaluation.h"

#include <algorithm>
#include <cmath>

#include "include/hyperclr/errors.h"
#include "kernels/processes/processes.h"

namespace hyperclr {
namespace {

// Each process ranks a share of the queries, by rank_share(share, poll).
template <class RankShare>
std::vector<Rank> checked_ranks(Processes& processes, std::span<const Query> queries,
                                const Poll& between_batches, RankShare rank_share) {
  std::vector<Rank> ranks;
  processes.apart(between_batches, [&](const Poll& poll) {
    const std::span<const Query> own = processes.share_of(queries);
    if (!own.empty()) ranks = rank_share(own, poll);
  });
  ranks = processes.gather(ranks);
  for (size_t q = 0; q < ranks.size(); ++q) {
    if (ranks[q].full == Rank::kNotFinite) throw NotFinite("a score is not finite");
    if (queries[q].cold) ranks[q] = {Rank::kMiss, Rank::kMiss};
  }
  return ranks;
}

}  // namespace

double ndcg_gain(int32_t rank, int32_t k) {
  return rank == Rank::kMiss || rank > k ? 0 : 1 / std::log2(rank + 1);
}

void Metrics::add(int32_t rank) {
  ++users_;
  if (rank == Rank::kMiss) return;
  if (rank > std::ssize(users_at_rank_)) users_at_rank_.resize(rank);
  ++users_at_rank_[rank - 1];
  reciprocal_ranks_ += 1. / rank;
}

template <class Gain>
double Metrics::mean(int32_t k, Gain gain) const {
  double total = 0;
  for (int32_t rank = 1; rank <= std::min<int64_t>(k, std::ssize(users_at_rank_)); ++rank) {
    total += static_cast<double>(users_at_rank_[rank - 1]) * gain(rank);
  }
  return total / static_cast<double>(users_);
}

double Metrics::hr(int32_t k) const {
  return mean(k, [](int32_t) { return 1.; });
}

double Metrics::ndcg(int32_t k) const {
  return mean(k, [k](int32_t rank) { return ndcg_gain(rank, k); });
}

double Metrics::mrr() const { return reciprocal_ranks_ / static_cast<double>(users_); }

void NegativeSampler::operator()(int32_t user, std::span<int32_t> slots) {
  if (user != user_ || slots.size() != drawn_.size()) draw_for(user, slots.size());
  std::ranges::copy(drawn_, slots.begin());
}

void NegativeSampler::draw_for(int32_t user, size_t slots) {
  user_ = user;
  const auto history = log_.histories.of(user);
  auto untouched = static_cast<int64_t>(excluded_.size());
  for (const int32_t item : history) {
    untouched -= excluded_[item] ? 0 : 1;
    excluded_[item] = true;
  }
  drawn_.assign(slots, -1);
  const auto drawn = std::span(drawn_).first(std::min<size_t>(drawn_.size(), untouched));
  const Random draws = Random(0, Draw::negatives).with_text(log_.user_ids[user]);
  uint32_t counter = 0;
  for (int32_t& slot : drawn) {
    do {
      slot = static_cast<int32_t>(draws.below(excluded_.size(), counter++));
    } while (excluded_[slot]);
    excluded_[slot] = true;
  }
  for (const int32_t item : history) excluded_[item] = false;
  for (const int32_t item : drawn) excluded_[item] = false;
}

std::vector<Rank> rank_queries(const DeviceModel& model, const Log& log,
                               std::span<const Query> queries, const Poll& between_batches,
                               const WantedLists& lists) {
  Processes& processes = lists.visit ? alone() : model.device.processes();  // a visitor sees all
  return checked_ranks(processes, queries, between_batches, [&](auto own, const Poll& poll) {
    return Scorer(model, log.histories, own, {.ranks = true, .listed = lists.length})
        .rank_targets(NegativeSampler(log), lists.visit, poll);
  });
}

Evaluation summarize(const Histories& log, std::span<const Query> queries,
                     std::span<const Rank> ranks) {
  Evaluation result{.users = count_users(queries)};
  for (size_t q = 0; q < queries.size(); ++q) {
    result.full.add(ranks[q].full);
    result.shortlist.add(ranks[q].shortlist);
    (is_repeat(log, queries[q]) ? result.repeated_targets : result.new_targets).add(ranks[q].full);
  }
  return result;
}

Evaluation evaluate(const DeviceModel& model, const Log& log, std::span<const Query> queries,
                    const Poll& between_batches) {
  return summarize(log.histories, queries, rank_queries(model, log, queries, between_batches));
}

std::vector<ExampleList> example_lists(const DeviceModel& model, const Log& log,
                                       std::span<const Query> queries) {
  const size_t count = std::min<size_t>(queries.size(), 4);
  std::vector<Query> chosen;
  std::vector<ExampleList> examples;
  for (size_t s = 0; s < count; ++s) {
    chosen.push_back(queries[(2 * s + 1) * queries.size() / (2 * count)]);
    examples.push_back({chosen.back()});
  }
  const auto note_list = [&](size_t s, std::span<const Recommendation> best) {
    for (const Recommendation& entry : best) examples[s].list.push_back(entry.item);
  };
  const std::vector<Rank> ranks = rank_queries(model, log, chosen, {}, {10, note_list});
  for (size_t s = 0; s < count; ++s) examples[s].rank = ranks[s];
  return examples;
}

double Validator::quality(const Poll& between_batches) {
  const auto rank_share = [&](std::span<const Query> own, const Poll& poll) {
    if (!scorer_)
      scorer_.emplace(model_, log_, own, Scorer::Task{.ranks = true, .for_choices = true});
    return scorer_->rank_targets({}, {}, poll);
  };
  Metrics metrics;
  for (const Rank rank :
       checked_ranks(model_.device.processes(), queries_, between_batches, rank_share)) {
    metrics.add(rank.full);
  }
  return metrics.ndcg(10);
}

}  // namespace hyperclr
