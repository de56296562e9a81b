#include "model/rank/links.h"

#include <cmath>

#include "model/data/closeness.h"
#include "model/data/row_builder.h"

namespace hyperclr {
namespace {

struct Trail {
  Histories events;  // only their items
  std::vector<int32_t> moments;
  std::vector<uint8_t> newness;
};

// Without returns. With moments, a run of one item, such as a page that was reloaded, is one event.
Trail trail_of(const Histories& log, const Protocol& protocol, const LinkWeights& weights) {
  Trail trail;
  std::vector<int32_t>& items = trail.events.items;
  items.reserve(log.size());
  const bool has_moments = log.timed() || !log.baskets.empty();
  if (has_moments) trail.moments.reserve(log.size());
  std::vector<int64_t> starts;
  for (int32_t user = 0; user < log.users(); ++user) {
    Protocol{.by_moments = true}.find_steps(log, log.offsets[user], log.offsets[user + 1], starts);
    int32_t last_item = -1;
    int32_t moment = 0;
    for (size_t step = 0; step + 1 < starts.size(); ++step) {
      const size_t before = items.size();
      for (int64_t event = starts[step]; event < starts[step + 1]; ++event) {
        if (protocol.is_return(log, event)) continue;
        if (std::exchange(last_item, log.items[event]) == log.items[event] && protocol.by_moments)
          continue;
        items.push_back(log.items[event]);
        if (has_moments) trail.moments.push_back(moment);
        if (!log.timed()) continue;
        const float age = static_cast<float>(std::max<int64_t>(weights.now - log.times[event], 0)) /
                          static_cast<float>(weights.horizon);
        trail.newness.push_back(
            static_cast<uint8_t>(std::lround(255 * std::exp(-std::min(age, 9.F)))));
      }
      moment += items.size() > before ? 1 : 0;
    }
    trail.events.end_user();
  }
  return trail;
}

uint16_t upper_half(double value) {
  return static_cast<uint16_t>((std::bit_cast<uint32_t>(static_cast<float>(value)) + 0x8000) >> 16);
}

double strength_of(const Closeness::Sums& sums) {
  return sums.after + (sums.before + sums.together) / 2 + sums.lately;
}

}  // namespace

Links build_links(const Histories& events, const Protocol& protocol, const LinkWeights& weights,
                  LinkLimits limits, int threads) {
  const std::vector<float>& counts = weights.counts;
  const auto items = static_cast<int32_t>(counts.size());
  const Trail trail = trail_of(events, protocol, weights);
  const ItemEvents index(trail.events, items);
  const Closeness::Moments moments{trail.moments, protocol.by_moments && !trail.moments.empty(),
                                   trail.newness};
  std::vector<Closeness> closeness(threads, {index, limits.window, moments});
  return build_rows<Links>(items, threads, [&](int thread, int64_t first, int64_t end) {
    Links rows;
    std::vector<std::pair<float, int32_t>> kept;  // the negated strength, and the item
    for (auto i = static_cast<int32_t>(first); i < end; ++i) {
      kept.clear();
      for (const int32_t j : closeness[thread].gather(i)) {
        const auto strength = static_cast<float>(strength_of(closeness[thread].to(j)));
        kept.emplace_back(-strength / std::sqrt(std::sqrt(counts[j] + 1)), j);
      }
      if (std::ssize(kept) > limits.most) {
        std::ranges::nth_element(kept, kept.begin() + limits.most);
        kept.resize(limits.most);
      }
      for (const auto& [weakness, j] : kept) {
        const Closeness::Sums& sums = closeness[thread].to(j);
        rows.columns.push_back(j);
        for (const double sum :
             {sums.after, sums.before, 1. * sums.just_after, 1. * sums.just_before,
              double{sums.together}, double{sums.lately}}) {
          rows.values.push_back(upper_half(std::sqrt(sum)));
        }
        rows.values.push_back(
            upper_half(strength_of(sums) / std::sqrt(counts[i]) * weights.appeals[j]));
      }
      rows.offsets.push_back(std::ssize(rows.columns));
    }
    return rows;
  });
}

}  // namespace hyperclr
