#include "model/evaluate/rules.h"

#include <numeric>

#include "model/base/parallel.h"
#include "model/data/log_shape.h"
#include "model/evaluate/evaluation.h"

namespace hyperclr {
namespace {

// The items that the seen filter leaves out. It goes on from the case before, if that was an
// earlier one of the same user.
class SeenFilter {
 public:
  explicit SeenFilter(const Histories& log) : log_(log) {}

  void turn_to(const Query& query) {
    if (user_ != query.user || end_ > query.end) {
      seen_.clear();
      user_ = query.user;
      end_ = log_.offsets[user_];
    }
    for (; end_ < query.end; ++end_) seen_[log_.items[end_]] = 1;
  }
  bool contains(int32_t item) const { return seen_.get(item) != 0; }
  const std::vector<int32_t>& items() const { return seen_.items(); }

 private:
  const Histories& log_;
  ByItem<uint8_t> seen_;
  int32_t user_ = kAbsent;
  int64_t end_ = 0;
};

}  // namespace

bool rules_filter_seen(const Settings& settings, const Histories& log, const Split& split) {
  return settings.filter_seen ||
         (split.record.protocol.by_moments && LogShape::are_rare(repeat_share(log, split)));
}

std::vector<Rank> popularity_ranks(const Log& log, std::span<const float> popularity,
                                   std::span<const Query> targets, bool filter_seen, int32_t length,
                                   std::span<int32_t> best_places) {
  const auto items = static_cast<int32_t>(popularity.size());
  std::vector<int32_t> order(items);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](int32_t item) { return std::pair(-popularity[item], item); });
  SeenFilter seen(log.histories);
  NegativeSampler draw(log, items);
  std::array<int32_t, Rank::kNegatives> negatives{};
  std::vector<Rank> ranks;
  ranks.reserve(targets.size());
  for (const Query& query : targets) {
    if (filter_seen) seen.turn_to(query);
    int32_t place = 0;
    for (auto item = order.begin(); item != order.end() && place < length; ++item) {
      if (!seen.contains(*item)) best_places[*item] = std::min(best_places[*item], ++place);
    }
    const int32_t target = log.histories.items[query.target()];
    Rank& rank = ranks.emplace_back();
    if (query.cold || target >= items || seen.contains(target)) continue;
    const auto beats = [&](int32_t item) {
      return item >= 0 && item < items && popularity[item] >= popularity[target];
    };
    draw(query.user, negatives);
    rank = {static_cast<int32_t>(std::ranges::partition_point(order, beats) - order.begin() -
                                 std::ranges::count_if(seen.items(), beats)),
            1 + static_cast<int32_t>(std::ranges::count_if(negatives, beats))};
  }
  return ranks;
}

std::vector<RuleScores> score_rules(const RuleBook& book, const Log& log,
                                    std::span<const Query> targets, int threads) {
  constexpr int32_t kLength = Metrics::kCutoffs.back();
  struct Worker {
    Digester digester;
    Proposer proposer;
    Digest digest;
    std::vector<int32_t> list;
  };
  std::vector<const ModelKind*> rules;
  for (const ModelKind& model : models()) {
    if (model.rule) rules.push_back(&model);
  }
  const Histories& events = log.histories;
  const std::vector<Case> cases = cases_of(targets);
  std::vector ranks(rules.size(), std::vector<Rank>(targets.size()));
  std::vector<Worker> workers(threads, {{book.counts, book.protocol}, Proposer(book.counts)});
  share_out_rows(static_cast<int32_t>(cases.size()), threads, [&](int thread, int32_t number) {
    auto& [digester, proposer, digest, list] = workers[thread];
    const Query& query = cases[number].front();
    digester.digest(events, events.offsets[query.user], query.end, Purpose::next, digest);
    for (size_t at = 0; at < rules.size(); ++at) {
      const Rule rule = rules[at]->rule.value_or(Rule::trending);
      proposer.begin(digest, Purpose::next, book.filter_seen && !repeats(rule), {});
      proposer.follow(rule, kLength, list);
      for (const Query& target : cases[number]) {
        const auto place = std::ranges::find(list, events.items[target.target()]);
        if (place == list.end() || (target.cold && !book.protocol.by_moments)) continue;
        ranks[at][&target - targets.data()].full = static_cast<int32_t>(place - list.begin() + 1);
      }
    }
  });
  std::vector<RuleScores> all;
  const auto add = [&](std::string_view name, std::vector<Rank> own) {
    all.push_back({std::string(name), summarize(log, book.protocol, targets, own), std::move(own)});
  };
  add("popular", popularity_ranks(log, book.popularity, targets, book.filter_seen));
  for (size_t at = 0; at < rules.size(); ++at) add(rules[at]->name, std::move(ranks[at]));
  return all;
}

}  // namespace hyperclr
