#include "model/train/ranker_examples.h"

#include "model/data/user_subset.h"
#include "model/evaluate/metrics.h"

namespace hyperclr {
namespace {

Random draws_of(const Query& query) {
  return Random(0, Draw::ranker).with(query.user).with(query.end);
}

// Cases in a log of their own, each with a user of its own.
struct Drills {
  Histories log;
  std::vector<Query> targets;
  std::vector<int32_t> users;  // in the run's log

  void end_case(const Query& original, std::span<const int32_t> wanted) {
    const int64_t end = log.size();
    for (int32_t ahead = 0; const int32_t item : wanted) {
      log.items.push_back(item);
      targets.push_back({log.users(), end, false, original.known_as, ahead++});
    }
    log.end_user();
    users.push_back(original.user);
  }
};

std::vector<int32_t> items_of(const Histories& log, Case targets) {
  std::vector<int32_t> items;
  for (const Query& target : targets) items.push_back(log.items[target.target()]);
  return items;
}

// Callers often send only the newest items of a history, with no times and no types.
void add_bare_case(const Histories& log, const Protocol& protocol, Case targets, Drills& drills) {
  constexpr int64_t kLongest = 200;
  const Query& query = targets.front();
  for (int64_t event = std::max(log.offsets[query.user], query.end - kLongest); event < query.end;
       ++event) {
    if (!protocol.is_return(log, event)) drills.log.items.push_back(log.items[event]);
  }
  if (drills.log.size() > drills.log.offsets.back()) drills.end_case(query, items_of(log, targets));
}

// Some of the basket's items are given, and the rest are wanted. One turn in three gives only a
// few.
void add_basket_case(const Histories& log, Case targets, uint32_t turn, Drills& drills) {
  std::vector<int32_t> items = items_of(log, targets);
  const Random draws = draws_of(targets.front()).with(turn);
  std::ranges::sort(items, {}, [&](int32_t item) { return std::pair(draws.bits(item), item); });
  const auto most = static_cast<uint32_t>(items.size() - 1);
  const uint32_t given = 1 + draws.with(1).below(turn % 3 != 0 ? most : std::min(most, 3U), 0);
  drills.log.items.insert(drills.log.items.end(), items.begin(), items.begin() + given);
  drills.end_case(targets.front(), std::span(items).subspan(given));
}

class Collector {
 public:
  Collector(const DeviceModel& model, Purpose purpose, std::span<const Case> all, const Poll& poll)
      : model_(model), purpose_(purpose), poll_(poll) {
    for (const Case targets : all) moments_[targets.front().user] += 1;
    examples_.candidates.reserve(
        std::min(Examples::kMostCandidates, 2 * all.size() * Stages::kMostCandidates));
  }

  void add(const Histories& log, std::span<const Case> cases, std::span<const int32_t> users = {}) {
    constexpr size_t kCasesAtOnce = 1024;
    Stages::Plan plan = Stages::plan_for(model_.model, log, cases);
    plan.purpose = purpose_;
    plan.filter_seen |= purpose_ == Purpose::together;
    plan.most_targets = 0;
    plan.signals = true;
    Stages stages(model_.device, model_, plan);
    const auto visit = [&](const Listing& listing) {
      const int32_t user = listing.targets.front().user;
      add_list(log, listing, users.empty() ? user : users[user]);
    };
    for (size_t first = 0; first < cases.size() && !is_full(); first += kCasesAtOnce) {
      stages.run({.log = log,
                  .cases = cases.subspan(first, std::min(kCasesAtOnce, cases.size() - first)),
                  .visit = visit,
                  .between_batches = poll_});
    }
  }

  Examples finish() && { return std::move(examples_); }

 private:
  bool is_full() const {
    return examples_.candidates.size() + Stages::kMostCandidates > Examples::kMostCandidates;
  }

  // A list without a hit teaches no order, only how unlikely its items are. A few stand for all.
  void add_list(const Histories& log, const Listing& listing, int32_t user) {
    constexpr uint32_t kMissesForOne = 8;
    if (listing.candidates.empty() || is_full()) return;
    std::vector<int32_t> wanted = items_of(log, listing.targets);
    std::ranges::sort(wanted);
    const auto is_hit = [&](Recommendation it) {
      return std::ranges::binary_search(wanted, it.item);
    };
    const bool has_hit = std::ranges::any_of(listing.candidates, is_hit);
    if (!has_hit && draws_of(listing.targets.front()).below(kMissesForOne, 1) != 0) return;
    // A user's moments weigh more than one and less than all, as they tell less than as many
    // users'.
    const double weight =
        (has_hit ? 1 : kMissesForOne) / std::sqrt(moments_[user]) / ideal_gain(wanted.size(), 10);
    examples_.lists.push_back({user, static_cast<int32_t>(examples_.candidates.size()),
                               static_cast<int32_t>(listing.candidates.size()),
                               static_cast<float>(weight)});
    examples_.candidates.insert(examples_.candidates.end(), listing.signals.begin(),
                                listing.signals.end());
    std::ranges::transform(listing.candidates, std::back_inserter(examples_.hits), is_hit);
  }

  const DeviceModel& model_;
  Purpose purpose_;
  const Poll& poll_;
  std::map<int32_t, double> moments_;  // of each user
  Examples examples_;
};

}  // namespace

Examples collect_examples(const DeviceModel& model, const Log& log, std::span<const Query> targets,
                          Purpose purpose, const Poll& poll) {
  constexpr int32_t kMostUsers = 30'000;
  constexpr int32_t kMostMoments = 10'000;
  constexpr size_t kBasketCases = 3000;
  constexpr uint32_t kCasesForOneBare = 12;
  const Histories& events = log.histories;
  const UserSubset subset = subset_of_users(log, targets, kMostUsers, kMostMoments);
  std::vector<Case> cases = cases_of(subset.targets);
  if (purpose == Purpose::together) std::erase_if(cases, [](Case own) { return own.size() < 2; });
  std::ranges::sort(cases, {},
                    [](Case own) { return std::pair(draws_of(own[0]).bits(0), own[0].end); });

  Collector collector(model, purpose, cases, poll);
  Drills drills;
  if (purpose == Purpose::together) {
    for (size_t at = 0; at < std::min(3 * cases.size(), kBasketCases); ++at) {
      add_basket_case(events, cases[at % cases.size()], at / cases.size() + at % cases.size(),
                      drills);
    }
    cases.clear();
  } else if (events.timed() || has_kinds(events)) {
    for (size_t at = 0; at < cases.size(); at += kCasesForOneBare) {
      add_bare_case(events, model.model.protocol, cases[at], drills);
    }
  }
  collector.add(drills.log, cases_of(drills.targets), drills.users);
  collector.add(events, cases);
  return std::move(collector).finish();
}

}  // namespace hyperclr
