#include "model/evaluate/assessment.h"

#include <algorithm>
#include <numeric>

#include "model/base/phrase.h"
#include "model/base/stop.h"
#include "model/data/ids.h"
#include "model/data/matching.h"

namespace hyperclr {
namespace {

// Remembers the best place that each item has had in any list.
class Coverage {
 public:
  explicit Coverage(size_t items) : best_place_(items, INT32_MAX) {}

  void add(int32_t item, int32_t place) { best_place_[item] = std::min(best_place_[item], place); }

  std::vector<double> at(std::span<const int32_t> cutoffs) const {
    std::vector<double> shares;
    for (const int32_t k : cutoffs) {
      const auto listed = std::ranges::count_if(best_place_, [k](int32_t p) { return p <= k; });
      shares.push_back(static_cast<double>(listed) / static_cast<double>(best_place_.size()));
    }
    return shares;
  }

 private:
  std::vector<int32_t> best_place_;
};

// Ranks by a count for each item, under the rules that hold for the model.
class Popularity {
 public:
  Popularity(std::vector<int32_t> counts, const Log& log, bool filter_seen)
      : counts_(std::move(counts)),
        order_(counts_.size()),
        filtered_(counts_.size()),
        log_(log.histories),
        sampler_(log),
        filter_seen_(filter_seen) {
    std::iota(order_.begin(), order_.end(), 0);
    std::ranges::sort(order_, {}, [&](int32_t item) { return std::pair(-counts_[item], item); });
  }

  // Also fills `list` with the first k items.
  Rank rank(Query query, size_t k, std::vector<int32_t>& list) {
    if (filter_seen_) filter_inputs_of(query);
    const int32_t target = log_.items[query.end];
    const auto beats = [&](int32_t item) { return item >= 0 && counts_[item] >= counts_[target]; };
    const auto full =
        std::ranges::partition_point(order_, beats) - order_.begin() -
        std::ranges::count_if(filtered_counts_,
                              [least = counts_[target]](int32_t count) { return count >= least; });
    list.clear();
    for (auto item = order_.begin(); item != order_.end() && list.size() < k; ++item) {
      if (!filtered_[*item]) list.push_back(*item);
    }
    if (query.cold || filtered_[target]) return {Rank::kMiss, Rank::kMiss};
    sampler_(query.user, negatives_);
    return {static_cast<int32_t>(full),
            1 + static_cast<int32_t>(std::ranges::count_if(negatives_, beats))};
  }

 private:
  // Goes on from the query before, if that was an earlier one of the same user.
  void filter_inputs_of(Query query) {
    if (begin_ != log_.offsets[query.user] || end_ > query.end) {
      for (; begin_ < end_; ++begin_) filtered_[log_.items[begin_]] = false;
      filtered_counts_.clear();
      begin_ = end_ = log_.offsets[query.user];
    }
    for (; end_ < query.end; ++end_) {
      const int32_t item = log_.items[end_];
      if (!filtered_[item]) filtered_counts_.push_back(counts_[item]);
      filtered_[item] = true;
    }
  }

  std::vector<int32_t> counts_;
  std::vector<int32_t> order_;  // the most popular first
  std::vector<bool> filtered_;  // the items of events begin_ .. end_ - 1
  std::vector<int32_t> filtered_counts_;
  int64_t begin_ = 0;
  int64_t end_ = 0;
  const Histories& log_;
  NegativeSampler sampler_;
  bool filter_seen_;
  std::array<int32_t, Scorer::kNegatives> negatives_{};
};

// A test set in the model's item numbers, without the events of other items or of users who have no
// target.
struct KnownPart {
  Log log;
  std::vector<int64_t> places;  // of each target, or kAbsent
};

KnownPart known_part(const TestSet& test, const std::vector<std::string>& catalogue) {
  const Log& log = test.log;
  KnownPart known{.log = {.user_ids = log.user_ids, .item_ids = catalogue}};
  Histories& kept = known.log.histories;
  const std::vector<int32_t> numbers = places_in(catalogue, log.item_ids);
  auto target = test.targets.begin();
  const auto is_next = [&](int32_t user) {
    return target != test.targets.end() && target->user == user;
  };
  for (int32_t user = 0; user < log.histories.users(); ++user) {
    const UserEvents events = events_of(log.histories, is_next(user) ? user : kAbsent);
    for (int64_t e = 0; e < std::ssize(events); ++e) {
      const int32_t item = numbers[events.items[e]];
      if (is_next(user) && target->end == log.histories.offsets[user] + e) {
        known.places.push_back(item == kAbsent ? kAbsent : std::ssize(kept.items));
        ++target;
      }
      if (item == kAbsent) continue;
      add_event(kept, events, e);
      kept.items.back() = item;
    }
    kept.end_user();
  }
  return known;
}

}  // namespace

std::vector<int32_t> training_counts(const EarlierRun& run) {
  std::vector<int32_t> counts(run.log.item_ids.size());
  const std::vector<int32_t>& items = run.log.histories.items;
  for (size_t event = 0; event < items.size(); ++event) {
    if (run.refitted || run.split.roles[event] == Role::training) ++counts[items[event]];
  }
  return counts;
}

std::vector<Rank> popularity_ranks(const Log& log, const Split& split,
                                   std::span<const Query> targets, bool filter_seen) {
  Popularity popularity(training_counts({log, split.record, /*refitted=*/false}), log, filter_seen);
  std::vector<Rank> ranks;
  ranks.reserve(targets.size());
  std::vector<int32_t> no_list;
  for (const Query query : targets) ranks.push_back(popularity.rank(query, 0, no_list));
  return ranks;
}

TestSet held_out_test_set(const EarlierRun& run) {
  if (run.refitted) {
    throw std::runtime_error(phrase(
        "the model was refitted on its held-out events, so a score on them would mean nothing; see "
        "metrics.json for the scores from before the refit, name a newer log, or train with "
        "`refit=false`"));
  }
  TestSet test{.log = run.log, .targets = make_split(run.log.histories, run.split).test};
  test.first_events = std::ranges::count(run.split.roles, Role::test) - std::ssize(test.targets);
  return test;
}

TestSet newer_test_set(const EarlierRun& run, Log continuation) {
  TestSet test{.log = std::move(continuation)};
  const Histories& log = test.log.histories;
  const Seen seen = find_seen(run, test.log);
  // As in the run's own split, an item that only its held-out events have may be from the future.
  const bool may_be_cold = !run.refitted && is_chronological(run.log.histories, run.split);
  const std::vector<int32_t> counts = training_counts(run);
  const std::vector<int32_t> numbers = places_in(run.log.item_ids, test.log.item_ids);
  for (int32_t user = 0; user < log.users(); ++user) {
    test.first_events += seen.counts[user] == 0 ? 1 : 0;
    const int64_t first = log.offsets[user] + std::max(seen.counts[user], 1);
    for (int64_t event = first; event < log.offsets[user + 1]; ++event) {
      const int32_t item = numbers[log.items[event]];
      test.targets.push_back({user, event, item == kAbsent || (may_be_cold && counts[item] == 0)});
    }
  }
  test.late_events = seen.late_events;
  if (test.targets.empty()) {
    throw std::runtime_error(
        "the log has no target that the model has not trained on; name a log with newer events");
  }
  return test;
}

Assessment assess(Device& device, const Model& model, const EarlierRun& run, const TestSet& test,
                  std::span<const int32_t> cutoffs) {
  const int32_t longest = std::ranges::max(cutoffs);
  const KnownPart known = known_part(test, run.log.item_ids);
  Popularity popularity(training_counts(run), known.log, model.settings.filter_seen);
  const std::vector<int32_t> run_users = places_in(run.log.user_ids, test.log.user_ids);
  Coverage by_model(model.items);
  Coverage by_popularity(model.items);

  Assessment result;
  std::vector<Query> queries;  // those that the network answers
  std::vector<size_t> target_of_query;
  std::vector<int32_t> popular;
  result.popularity.ranks.assign(test.targets.size(), {Rank::kMiss, Rank::kMiss});
  for (size_t t = 0; t < test.targets.size(); ++t) {
    const Query target = test.targets[t];
    const Query query{target.user, known.places[t], target.cold, run_users[target.user]};
    result.unknown_items += target.cold ? 1 : 0;
    if (query.end == kAbsent) continue;
    result.popularity.ranks[t] = popularity.rank(query, longest, popular);
    const bool has_inputs = query.end > known.log.histories.offsets[query.user];
    for (int32_t place = 1; const int32_t item : popular) {
      if (!has_inputs) by_model.add(item, place);
      by_popularity.add(item, place++);
    }
    if (has_inputs) {
      queries.push_back(query);
      result.new_users += !query.cold && model.lacks_embedding(query.known_as) ? 1 : 0;
      target_of_query.push_back(t);
    } else if (!target.cold) {
      ++result.unknown_histories;
    }
  }

  const auto note_list = [&](size_t /*query*/, std::span<const Recommendation> best) {
    for (int32_t place = 1; const Recommendation& entry : best) by_model.add(entry.item, place++);
  };
  result.model.ranks = result.popularity.ranks;
  if (!queries.empty()) {
    const std::vector<Rank> ranks = rank_queries({device, model}, known.log, queries,
                                                 [] { stop_if_asked(); }, {longest, note_list});
    for (size_t q = 0; q < ranks.size(); ++q) result.model.ranks[target_of_query[q]] = ranks[q];
  }
  result.model.coverage = by_model.at(cutoffs);
  result.popularity.coverage = by_popularity.at(cutoffs);
  for (RankerScores* ranker : {&result.model, &result.popularity}) {
    ranker->scores = summarize(test.log.histories, test.targets, ranker->ranks);
  }
  return result;
}

}  // namespace hyperclr
