// What the training events say about a candidate after a history. The blend is a weighted sum of
// these signals; kernels/ranking/blend.h computes that sum for a whole catalogue.
#pragma once

#include <array>
#include <optional>
#include <unordered_map>

#include "kernels/ranking/blend.h"
#include "model/data/closeness.h"
#include "model/rank/model.h"
#include "model/rank/top_k.h"

namespace hyperclr {

// How near in time two events are that belong together: a tenth of the median wait that is not 0,
// in microseconds. A log without times has none.
std::optional<float> moment_of(const Histories& events);

inline LogitBlend::Recent recent_part(const Histories& log, int64_t first, int64_t end) {
  return {log.items.data(), log.times.empty() ? nullptr : log.times.data(), first, end};
}

struct RepeatSignals {
  int32_t item;
  std::array<float, Repeat::kSignals> signals;
};

// One for each distinct item.
std::vector<RepeatSignals> repeats_of(LogitBlend::Recent history);

class Signals {
 public:
  // Of an item: the logarithms of 1 + four counts of its events. All of them; all, weighed down by
  // 0.5 and by 0.8 for each later event of the user; and those in the newest tenth of a timed log.
  static constexpr int kOfItem = 4;
  // Of a link from an item in the history to the candidate: that it exists, the sums of Closeness
  // on three scales each, the popularity of both ends, and their closeness either way on three
  // scales.
  static constexpr int kSums = 6;
  static constexpr int kOfLink = 1 + kSums * 3 + 2 + 3;

  // The signals of one candidate, or a weight for each. L is the log of the history's length.
  struct Row {
    float logit;  // the network's, less the greatest
    float logit_by_length;
    float logit_by_popularity;
    std::array<float, kOfItem> item;
    std::array<float, kOfItem> item_by_length;
    std::array<std::array<float, kOfLink>, LogitBlend::kLinkKinds> links;
    std::array<float, Repeat::kSignals> repeat;
  };
  static constexpr int kCount = sizeof(Row) / sizeof(float);

  // The links are the edges of `prior`, which was built from `events`. Both must outlive this.
  Signals(const Histories& events, const Sparse& prior, int32_t window);
  Signals(const Signals&) = delete;
  Signals& operator=(const Signals&) = delete;

  // A row for each candidate. Their scores are the network's probabilities, greatest first.
  std::vector<Row> describe(LogitBlend::Recent history, std::span<const Recommendation> candidates);

  BlendTables tabulate(const Row& weights, int threads = 1) const;

 private:
  using Sums = std::array<float, kSums>;

  // Calls visit(its ItemRow, its place in `row`, its value) for each signal of an item alone.
  template <class AnyRow, class Visit>
  void for_each_of_item(int32_t item, AnyRow& row, Visit visit) const;
  std::vector<Sums> sums_of_links(Closeness& closeness, int32_t from) const;
  std::array<float, kOfLink> of_link(int32_t from, int32_t to, const Sums& sums) const;

  const Sparse& prior_;
  int32_t window_;
  std::optional<float> moment_;
  std::vector<std::array<float, kOfItem>> items_;
  std::vector<float> rarities_;  // 1 / √(events + 2)
  std::vector<int32_t> places_;  // of each item among the candidates, or kAbsent
  ItemEvents events_;
  Closeness closeness_;
  // The sums of all links would take three times the prior's memory, so only those asked for are
  // kept.
  std::unordered_map<int32_t, std::vector<Sums>> described_;
};

// Gives every signal a small weight, for comparisons that need a blend but no good one.
BlendTables example_blend(const Histories& events, const Model& model);

}  // namespace hyperclr
