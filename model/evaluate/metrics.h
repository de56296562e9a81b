// From ranks to scores. docs/evaluation.md has the formulas.
#pragma once

#include <array>
#include <map>

#include "model/rank/stages.h"

namespace hyperclr {

// What one target adds to DCG@k, and the most that so many can.
double ndcg_gain(int32_t rank, int32_t k);
double ideal_gain(size_t targets, int32_t k);

// Means over cases, from the ranks of their targets.
class Metrics {
 public:
  static constexpr std::array kCutoffs{1, 5, 10, 20};

  // Whether each user weighs the same, or else each case.
  explicit Metrics(bool by_user) : by_user_(by_user) {}
  Metrics() = default;

  // One user's cases come together. Rank::kMiss earns nothing.
  void add(int32_t user, std::span<const int32_t> ranks);

  int64_t users() const { return std::ssize(user_starts_); }
  int64_t targets() const { return std::ssize(ranks_); }
  double hr(int32_t k) const;
  double ndcg(int32_t k) const { return ndcg_by_user(k).mean(); }
  double mrr() const;
  Sums ndcg_by_user(int32_t k) const;

 private:
  template <class Gain>
  Sums by_user(Gain gain) const;

  bool by_user_ = false;
  int32_t last_user_ = -1;
  std::vector<int32_t> ranks_;
  std::vector<size_t> case_starts_{0};
  std::vector<size_t> user_starts_;  // among the cases
};

// The 95% interval of a mean of values from 0 to 1.
std::pair<double, double> interval_of(Sums values);

struct Evaluation {
  Metrics full;       // against the whole catalogue
  Metrics shortlist;  // against 99 items that the user never touched
  // `full` again, as if only some of the targets were wanted.
  Metrics new_targets;  // not in the history
  Metrics repeated_targets;
  Metrics unseen_targets;                  // that the model has learned no event of
  std::map<std::string, Metrics> by_type;  // if the targets have several
};

// The targets of one user stand together.
Evaluation summarize(const Log& log, const Protocol& protocol, std::span<const Query> targets,
                     std::span<const Rank> ranks);

// With these weights, the weighted mean of the targets' gains is NDCG@10.
std::vector<double> weights_of(const Protocol& protocol, std::span<const Query> targets);
std::vector<double> gains_of(std::span<const Query> targets, std::span<const Rank> ranks);

}  // namespace hyperclr
