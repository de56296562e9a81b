#include "model/evaluate/evaluation.h"

#include <algorithm>

#include "include/hyperclr/errors.h"
#include "kernels/processes/processes.h"

namespace hyperclr {
namespace {

// Each process ranks a share of the cases, by rank_share(share, poll). A score that is not finite
// ends the work of all.
template <class RankShare>
std::vector<Rank> shared_ranks(Processes& processes, std::span<const Case> cases,
                               const Poll& between_batches, RankShare rank_share) {
  std::vector<Rank> ranks;
  bool failed = false;
  processes.apart(between_batches, [&](const Poll& poll) {
    const std::span<const Case> own = processes.share_of(cases);
    try {
      if (!own.empty()) ranks = rank_share(own, poll);
    } catch (const NotFinite&) {
      failed = true;
    }
  });
  if (processes.any(failed)) throw NotFinite("a score is not finite");
  return processes.gather(ranks);
}

}  // namespace

void NegativeSampler::operator()(int32_t user, std::span<int32_t> slots) {
  if (user != user_ || slots.size() != drawn_.size()) draw_for(user, slots.size());
  std::ranges::copy(drawn_, slots.begin());
}

void NegativeSampler::draw_for(int32_t user, size_t slots) {
  user_ = user;
  const auto history = log_.histories.of(user);
  int64_t untouched = items_;
  for (const int32_t item : history) {
    untouched -= excluded_[item] || item >= items_ ? 0 : 1;
    excluded_[item] = true;
  }
  drawn_.assign(slots, -1);
  const auto drawn = std::span(drawn_).first(std::min<size_t>(drawn_.size(), untouched));
  const Random draws = Random(0, Draw::negatives).with_text(log_.user_ids[user]);
  uint32_t counter = 0;
  for (int32_t& slot : drawn) {
    do {
      slot = static_cast<int32_t>(draws.below(items_, counter++));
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
  const auto rank_share = [&](std::span<const Case> own, const Poll& poll) {
    Stages::Plan plan = Stages::plan_for(model.model, log.histories, own);
    plan.length = lists.length;
    std::vector<Rank> ranks;
    const auto visit = [&](const Listing& listing) {
      ranks.insert(ranks.end(), listing.ranks.begin(), listing.ranks.end());
      if (lists.visit) lists.visit(listing);
    };
    Stages(model.device, model, plan)
        .run({.log = log.histories,
              .cases = own,
              .visit = visit,
              .draw_negatives = NegativeSampler(log, model.model.items),
              .between_batches = poll});
    return ranks;
  };
  return shared_ranks(processes, cases_of(queries), between_batches, rank_share);
}

Evaluation evaluate(const DeviceModel& model, const Log& log, std::span<const Query> queries,
                    const Poll& between_batches) {
  return summarize(log, model.model.protocol, queries,
                   rank_queries(model, log, queries, between_batches));
}

std::vector<ExampleList> example_lists(const DeviceModel& model, const Log& log,
                                       std::span<const Query> queries) {
  const std::vector<Case> cases = cases_of(queries);
  const size_t count = std::min<size_t>(cases.size(), 4);
  std::vector<Query> chosen(count);
  for (size_t s = 0; s < count; ++s) {
    chosen[s] = cases[(2 * s + 1) * cases.size() / (2 * count)].front();
  }
  std::vector<ExampleList> examples;
  const auto note_list = [&](const Listing& listing) {
    examples.push_back({listing.targets.front(), listing.ranks.front()});
    for (const Recommendation& entry : listing.list) examples.back().list.push_back(entry.item);
  };
  rank_queries(model, log, chosen, {}, {10, note_list});
  return examples;
}

void Validator::prepare(std::span<const Case> own) {
  std::vector<Query> queries;
  for (const Case targets : own) queries.push_back(targets.front());
  const Model& model = model_.model;
  const BatchLimits limits = Scorer::limits_for(model_.device, model, own.size());
  const std::vector<int32_t> starts =
      pack(query_windows(log_, queries, model.settings.max_len), limits).batches;
  Scorer::Task task{.filter_seen = model.settings.filter_seen, .for_choices = true};
  for (size_t batch = 0; batch + 1 < starts.size(); ++batch) {
    WantedItems& wanted = batches_.emplace_back();
    for (const Case targets : own.subspan(starts[batch], starts[batch + 1] - starts[batch])) {
      for (const Query& target : targets) {
        wanted.items.push_back(target.cold ? kAbsent : log_.items[target.target()]);
      }
      wanted.end_row(targets.size());
    }
    task.wanted = std::max(task.wanted, std::ssize(wanted.items));
  }
  scorer_.emplace(model_.device, model_, room_for_only(log_, own.size()), task).load(log_, queries);
}

std::vector<Rank> Validator::ranks(const Poll& between_batches) {
  const auto rank_share = [&](std::span<const Case> own, const Poll& poll) {
    if (!scorer_) prepare(own);
    scorer_->rewind();
    std::vector<Rank> ranks;
    for (const WantedItems& wanted : batches_) {
      if (poll) poll();
      for (const auto [score, rank] : scorer_->run(wanted).found) ranks.push_back({rank});
    }
    return ranks;
  };
  return shared_ranks(model_.device.processes(), cases_, between_batches, rank_share);
}

double Validator::quality(const Poll& between_batches) {
  const std::vector<Rank> all = ranks(between_batches);
  Metrics metrics(model_.model.protocol.by_moments);
  std::vector<int32_t> own;
  for (auto rank = all.begin(); const Case targets : cases_) {
    own.resize(targets.size());
    for (int32_t& full : own) full = rank++->full;
    metrics.add(targets.front().user, own);
  }
  return metrics.ndcg(10);
}

}  // namespace hyperclr
