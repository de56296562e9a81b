#include "model/evaluate/assessment.h"

#include <algorithm>

#include "model/base/phrase.h"
#include "model/base/stop.h"
#include "model/data/ids.h"
#include "model/data/matching.h"

namespace hyperclr {
namespace {

// For each cut-off, the share of the items whose best place in any list is within it.
std::vector<double> coverage_of(std::span<const int32_t> best_places,
                                std::span<const int32_t> cutoffs) {
  std::vector<double> shares;
  for (const int32_t k : cutoffs) {
    const auto listed = std::ranges::count_if(best_places, [k](int32_t p) { return p <= k; });
    shares.push_back(static_cast<double>(listed) / static_cast<double>(best_places.size()));
  }
  return shares;
}

// The log's other items follow them.
void number_items_as(const std::vector<std::string>& catalogue, Log& log) {
  std::vector<int32_t> numbers = places_in(catalogue, log.item_ids);
  std::vector<std::string> ids = catalogue;
  for (size_t item = 0; item < numbers.size(); ++item) {
    if (numbers[item] != kAbsent) continue;
    numbers[item] = static_cast<int32_t>(ids.size());
    ids.push_back(log.item_ids[item]);
  }
  log.histories = renumbered(std::move(log.histories), numbers);
  log.item_ids = std::move(ids);
}

}  // namespace

TestSet held_out_test_set(const EarlierRun& run) {
  if (run.refitted) {
    throw std::runtime_error(phrase(
        "the model was refitted on its held-out events, so a score on them would mean nothing; see "
        "metrics.json for the scores from before the refit, name a newer log, or train with "
        "`refit=false`"));
  }
  TestSet test{.log = run.log, .targets = make_split(run.log.histories, run.split).test};
  test.first_events = first_test_events(run.log.histories, run.split);
  return test;
}

TestSet newer_test_set(const EarlierRun& run, Log continuation) {
  TestSet test{.log = std::move(continuation)};
  const Histories& log = test.log.histories;
  const Seen seen = find_seen(run, test.log);
  // As in the run's own split, an item that only its held-out events have may be from the future.
  const bool may_be_cold = !run.refitted && is_chronological(run.log.histories, run.split);
  const std::vector<int32_t> counts = run.learned_counts();
  const std::vector<int32_t> run_users = places_in(run.log.user_ids, test.log.user_ids);
  number_items_as(run.log.item_ids, test.log);
  Protocol protocol = run.split.protocol;
  protocol.return_types = protocol_for(test.log, {}).return_types;
  std::vector<int64_t> starts;
  for (int32_t user = 0; user < log.users(); ++user) {
    protocol.find_steps(log, log.offsets[user], log.offsets[user + 1], starts);
    if (seen.counts[user] == 0 && starts.size() > 1) test.first_events += starts[1] - starts[0];
    const auto is_new = [&](int64_t event) {
      return event >= log.offsets[user] + seen.counts[user];
    };
    add_targets(log, user, protocol, is_new, test.targets);
  }
  for (Query& target : test.targets) {
    const int32_t item = log.items[target.target()];
    target.cold = item >= std::ssize(counts) || (may_be_cold && counts[item] == 0);
    target.known_as = run_users[target.user];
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
  Assessment result;
  std::vector<int32_t> by_model(model.items, INT32_MAX);  // each item's best place in any list
  std::vector<int32_t> by_popularity = by_model;
  const auto note_list = [&](const Listing& listing) {
    for (int32_t place = 1; const auto [item, score] : listing.list) {
      if (item < model.items) by_model[item] = std::min(by_model[item], place);
      ++place;
    }
    for (const Query& target : listing.targets) {
      result.unknown_items += target.cold ? 1 : 0;
      if (target.cold) continue;
      result.unknown_histories += listing.has_input ? 0 : 1;
      result.new_users += listing.has_input && model.lacks_embedding(target.known_as) ? 1 : 0;
    }
  };
  result.model.ranks = rank_queries({device, model}, test.log, test.targets,
                                    [] { stop_if_asked(); }, {longest, note_list});

  const int threads = device.host_threads();
  std::optional<Counts> counted;
  if (!model.counts) {
    counted =
        count_events(run.learned_events(), model.items, model.protocol, model.settings, threads);
  }
  const RuleBook book{counted ? *counted : *model.counts, model.popularity, model.protocol,
                      rules_filter_seen(model.settings, run.log.histories,
                                        make_split(run.log.histories, run.split))};
  result.rules = score_rules(book, test.log, test.targets, threads);
  result.popularity.ranks = popularity_ranks(test.log, model.popularity, test.targets,
                                             book.filter_seen, longest, by_popularity);
  result.model.coverage = coverage_of(by_model, cutoffs);
  result.popularity.coverage = coverage_of(by_popularity, cutoffs);
  for (RankerScores* ranker : {&result.model, &result.popularity}) {
    ranker->scores = summarize(test.log, model.protocol, test.targets, ranker->ranks);
  }
  return result;
}

}  // namespace hyperclr
