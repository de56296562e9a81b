#include "model/evaluate/metrics.h"

#include <cmath>

namespace hyperclr {
namespace {

// The least of them, or kMiss.
int32_t best_of(std::span<const int32_t> ranks) {
  return std::ranges::min(ranks, {},
                          [](int32_t rank) { return rank == Rank::kMiss ? INT32_MAX : rank; });
}

// Makes ranks among negatives ranks in one list with the other targets.
void rank_among_each_other(std::vector<int32_t>& ranks) {
  std::ranges::sort(ranks);
  for (int32_t above = 0; int32_t& rank : ranks) rank += rank == Rank::kMiss ? 0 : above++;
}

}  // namespace

double ndcg_gain(int32_t rank, int32_t k) {
  return rank == Rank::kMiss || rank > k ? 0 : 1 / std::log2(rank + 1);
}

double ideal_gain(size_t targets, int32_t k) {
  double total = 0;
  for (int32_t rank = 1; rank <= k && std::cmp_less_equal(rank, targets); ++rank) {
    total += ndcg_gain(rank, k);
  }
  return total;
}

void Metrics::add(int32_t user, std::span<const int32_t> ranks) {
  if (ranks.empty()) return;
  if (std::exchange(last_user_, user) != user) user_starts_.push_back(case_starts_.size() - 1);
  ranks_.insert(ranks_.end(), ranks.begin(), ranks.end());
  case_starts_.push_back(ranks_.size());
}

// One user's cases are not independent, so each user gives one value. If cases weigh the same, with
// m their mean gain, that is m + (users / cases) Σ (gain - m). These have the mean m too, and their
// standard error is m's cluster-robust one.
template <class Gain>
Sums Metrics::by_user(Gain gain) const {
  const size_t cases = case_starts_.size() - 1;
  std::vector<std::pair<double, double>> users;  // their total gain, and their cases
  double mean = 0;
  for (size_t user = 0; user < user_starts_.size(); ++user) {
    const size_t end = user + 1 < user_starts_.size() ? user_starts_[user + 1] : cases;
    auto& [total, count] = users.emplace_back();
    for (size_t at = user_starts_[user]; at < end; ++at, ++count) {
      total += gain(
          std::span(ranks_).subspan(case_starts_[at], case_starts_[at + 1] - case_starts_[at]));
    }
    mean += total / static_cast<double>(cases);
  }
  const bool alike = by_user_ || users.size() == cases;
  const double share = static_cast<double>(users.size()) / static_cast<double>(cases);
  Sums sums;
  for (const auto& [total, count] : users) {
    sums.add(alike ? total / count : mean + share * (total - count * mean));
  }
  return sums;
}

double Metrics::hr(int32_t k) const {
  return by_user([k](auto ranks) { return ndcg_gain(best_of(ranks), k) > 0 ? 1. : 0.; }).mean();
}

Sums Metrics::ndcg_by_user(int32_t k) const {
  return by_user([k](auto ranks) {
    double total = 0;
    for (const int32_t rank : ranks) total += ndcg_gain(rank, k);
    return total > 0 ? total / ideal_gain(ranks.size(), k) : 0;
  });
}

double Metrics::mrr() const {
  return by_user([](auto ranks) { return best_of(ranks) == Rank::kMiss ? 0 : 1. / best_of(ranks); })
      .mean();
}

// As Agresti and Coull do, it adds two misses and two hits. So a few users who all score alike
// still give a wide interval.
std::pair<double, double> interval_of(Sums values) {
  constexpr double kZ = 1.96;
  const double mean = values.mean();
  for (const double value : {0, 0, 1, 1}) values.add(value);
  const double reach = kZ * values.standard_error();
  return {std::clamp(values.mean() - reach, 0., mean), std::clamp(values.mean() + reach, mean, 1.)};
}

Evaluation summarize(const Log& log, const Protocol& protocol, std::span<const Query> targets,
                     std::span<const Rank> ranks) {
  const Histories& events = log.histories;
  const Metrics none(protocol.by_moments);
  Evaluation result{none, none, none, none, none};
  std::vector<int32_t> chosen;
  std::vector<int64_t> firsts;  // each item's first event in the latest history that has it
  int32_t user = -1;
  for (const Case own : cases_of(targets)) {
    if (std::exchange(user, own.front().user) != user) {
      for (int64_t event = events.offsets[user + 1]; event-- > events.offsets[user];) {
        firsts.resize(std::max<size_t>(firsts.size(), events.items[event] + size_t{1}));
        firsts[events.items[event]] = event;
      }
    }
    const auto add = [&](Metrics& metrics, auto counts, int32_t Rank::* which = &Rank::full) {
      chosen.clear();
      for (const Query& target : own) {
        if (counts(target)) chosen.push_back(ranks[&target - targets.data()].*which);
      }
      if (which == &Rank::shortlist) rank_among_each_other(chosen);
      metrics.add(user, chosen);
    };
    const auto any = [](const Query&) { return true; };
    const auto is_repeat = [&](const Query& it) {
      return firsts[events.items[it.target()]] < it.end;
    };
    add(result.full, any);
    add(result.shortlist, any, &Rank::shortlist);
    add(result.repeated_targets, is_repeat);
    add(result.new_targets, std::not_fn(is_repeat));
    add(result.unseen_targets, [](const Query& it) { return it.cold; });
    uint64_t types = 0;
    for (const Query& target : own) types |= uint64_t{1} << events.type(target.target());
    for (size_t type = 1; type <= log.type_names().size(); ++type) {
      if ((types >> type & 1) == 0) continue;
      add(result.by_type.try_emplace(log.type_names()[type - 1], none).first->second,
          [&](const Query& it) { return events.type(it.target()) == type; });
    }
  }
  if (result.by_type.size() < 2) result.by_type.clear();
  return result;
}

std::vector<double> weights_of(const Protocol& protocol, std::span<const Query> targets) {
  const std::vector<Case> cases = cases_of(targets);
  std::map<int32_t, double> moments;
  for (const Case own : cases) moments[own.front().user] += 1;
  std::vector<double> weights;
  for (const Case own : cases) {
    const double weight = protocol.by_moments ? 1 / moments[own.front().user] : 1;
    weights.insert(weights.end(), own.size(), weight / static_cast<double>(own.size()));
  }
  return weights;
}

std::vector<double> gains_of(std::span<const Query> targets, std::span<const Rank> ranks) {
  std::vector<double> gains;
  for (const Case own : cases_of(targets)) {
    const double scale = static_cast<double>(own.size()) / ideal_gain(own.size(), 10);
    for (size_t t = 0; t < own.size(); ++t)
      gains.push_back(scale * ndcg_gain(ranks[gains.size()].full, 10));
  }
  return gains;
}

}  // namespace hyperclr
