#include "model/rank/signals.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "model/base/parallel.h"

namespace hyperclr {
namespace {

int64_t start_of_newest_tenth(std::vector<int64_t> times) {
  const auto start = times.begin() + std::ssize(times) * 9 / 10;
  std::ranges::nth_element(times, start);
  return *start;
}

std::vector<std::array<float, Signals::kOfItem>> count_events(const Histories& events,
                                                              int32_t items) {
  const bool timed = !events.times.empty();
  const int64_t lately = timed ? start_of_newest_tenth(events.times) : 0;
  std::vector<std::array<float, Signals::kOfItem>> counts(items);
  for (int32_t user = 0; user < events.users(); ++user) {
    float quick = 1;
    float slow = 1;
    for (int64_t event = events.offsets[user + 1]; event-- > events.offsets[user];) {
      auto& [all, quickly_faded, slowly_faded, recent] = counts[events.items[event]];
      all += 1;
      quickly_faded += std::exchange(quick, 0.5F * quick);
      slowly_faded += std::exchange(slow, 0.8F * slow);
      if (timed && events.times[event] >= lately) recent += 1;
    }
  }
  return counts;
}

template <size_t N>
float weighted(const std::array<float, N>& weights, const std::array<float, N>& signals) {
  return std::inner_product(weights.begin(), weights.end(), signals.begin(), 0.F);
}

// Walks a history as the kernels' teams do, on one host thread.
struct Alone {
  static void spread(int32_t count, auto body) {
    for (int32_t i = 0; i < count; ++i) body(i);
  }
  static int32_t add_up(int32_t count, auto term) {
    int32_t total = 0;
    spread(count, [&](int32_t i) { total += term(i); });
    return total;
  }
};

}  // namespace

std::optional<float> moment_of(const Histories& events) {
  if (events.times.empty()) return std::nullopt;
  std::vector<int64_t> waits;
  waits.reserve(events.times.size());
  for (int32_t user = 0; user < events.users(); ++user) {
    for (int64_t event = events.offsets[user] + 1; event < events.offsets[user + 1]; ++event) {
      const int64_t wait = events.times[event] - events.times[event - 1];
      if (wait > 0) waits.push_back(wait);
    }
  }
  if (waits.empty()) return 0;
  const auto median = waits.begin() + std::ssize(waits) / 2;
  std::ranges::nth_element(waits, median);
  return static_cast<float>(*median) / 10;
}

std::vector<RepeatSignals> repeats_of(LogitBlend::Recent history) {
  std::vector<RepeatSignals> all;
  LogitBlend::for_each_repeat(Alone{}, history, [&](int32_t item, int k, float signal) {
    if (k == 0) all.push_back({item});
    all.back().signals[k] = signal;
  });
  return all;
}

Signals::Signals(const Histories& events, const Sparse& prior, int32_t window)
    : prior_(prior),
      window_(window),
      moment_(moment_of(events)),
      items_(count_events(events, prior.rows())),
      places_(prior.rows(), kAbsent),
      events_(events, prior.rows()),
      closeness_(events_, window, moment_) {
  for (auto& counts : items_) {
    rarities_.push_back(1 / std::sqrt(counts[0] + 2));
    for (float& count : counts) count = std::log1p(count);
  }
}

template <class AnyRow, class Visit>
void Signals::for_each_of_item(int32_t item, AnyRow& row, Visit visit) const {
  const auto& counts = items_[item];
  visit(LogitBlend::kSlope, row.logit, 1.F);
  visit(LogitBlend::kSlope, row.logit_by_popularity, counts[0]);
  visit(LogitBlend::kSlopeByLength, row.logit_by_length, 1.F);
  for (int k = 0; k < kOfItem; ++k) {
    visit(LogitBlend::kBias, row.item[k], counts[k]);
    visit(LogitBlend::kBiasByLength, row.item_by_length[k], counts[k]);
  }
}

std::vector<Signals::Sums> Signals::sums_of_links(Closeness& closeness, int32_t from) const {
  closeness.gather(from);
  std::vector<Sums> links;
  links.reserve(prior_.row(from).size());
  for (const int32_t to : prior_.row(from)) {
    const Closeness::Sums& sums = closeness.to(to);
    links.push_back({static_cast<float>(sums.after), static_cast<float>(sums.before),
                     static_cast<float>(sums.just_after), static_cast<float>(sums.just_before),
                     static_cast<float>(sums.together), sums.later});
  }
  return links;
}

std::array<float, Signals::kOfLink> Signals::of_link(int32_t from, int32_t to,
                                                     const Sums& sums) const {
  std::array<float, kOfLink> signals{1};
  float* next = &signals[1];
  for (const float sum : sums) {
    *next++ = std::sqrt(sum) * rarities_[from];
    *next++ = std::sqrt(sum) * rarities_[to];
    *next++ = sum > 0 ? std::log(1 + sum) : 0;
  }
  *next++ = items_[from][0];
  *next++ = items_[to][0];
  const float either_way = sums[0] + sums[1];  // of a link, so above 0
  *next++ = std::sqrt(either_way * rarities_[from] * rarities_[to]);
  *next++ = std::log(1 + either_way);
  *next++ = std::log(either_way);
  return signals;
}

std::vector<Signals::Row> Signals::describe(LogitBlend::Recent history,
                                            std::span<const Recommendation> candidates) {
  const float length = history.log_length();
  std::vector<Row> rows;
  for (const auto [item, probability] : candidates) {
    places_[item] = static_cast<int32_t>(rows.size());
    const float logit = std::log(probability / candidates.front().score);
    for_each_of_item(item, rows.emplace_back(), [&](auto own, float& signal, float value) {
      signal =
          LogitBlend::item_term(logit, length, [&](auto row) { return row == own ? value : 0; });
    });
  }

  const auto add_links = [&](int32_t from, LogitBlend::Link kind, float weight) {
    const auto linked = prior_.row(from);
    std::vector<Sums>& sums = described_[from];
    for (size_t link = 0; link < linked.size(); ++link) {
      const int32_t place = places_[linked[link]];
      if (place == kAbsent) continue;
      if (sums.empty()) sums = sums_of_links(closeness_, from);
      const auto signals = of_link(from, linked[link], sums[link]);
      for (int k = 0; k < kOfLink; ++k) rows[place].links[kind][k] += weight * signals[k];
    }
  };
  LogitBlend::for_each_link(history, moment_.has_value(), moment_.value_or(0), add_links);

  for (const auto& [item, signals] : repeats_of(history)) {
    if (places_[item] != kAbsent) rows[places_[item]].repeat = signals;
  }
  for (const Recommendation& candidate : candidates) places_[candidate.item] = kAbsent;
  return rows;
}

BlendTables Signals::tabulate(const Row& weights, int threads) const {
  const size_t links = prior_.columns.size();
  const size_t items = items_.size();
  BlendTables tables{.by_item = std::vector<float>(LogitBlend::kItemRows * items),
                     .newest = std::vector<float>(links),
                     .older = std::vector<float>(links),
                     .repeats = {weights.repeat.begin(), weights.repeat.end()},
                     .together = std::vector<float>(moment_ ? links : 0)};
  if (moment_) tables.moment = {*moment_};
  const Out by_item{tables.by_item.data(), prior_.rows()};
  std::vector<Closeness> closeness(threads, {events_, window_, moment_});
  share_out_rows(prior_.rows(), threads, [&](int thread, int32_t i) {
    for_each_of_item(i, weights, [&](auto row, float weight, float value) {
      by_item[row][i] += weight * value;
    });
    for (int64_t edge = prior_.offsets[i]; const Sums& sums : sums_of_links(closeness[thread], i)) {
      const auto signals = of_link(i, prior_.columns[edge], sums);
      tables.newest[edge] = weighted(weights.links[LogitBlend::kNewest], signals);
      tables.older[edge] = weighted(weights.links[LogitBlend::kOlder], signals);
      if (moment_) tables.together[edge] = weighted(weights.links[LogitBlend::kTogether], signals);
      ++edge;
    }
  });
  return tables;
}

BlendTables example_blend(const Histories& events, const Model& model) {
  std::array<float, Signals::kCount> weights{1};
  for (int k = 1; k < Signals::kCount; ++k) weights[k] = k % 2 == 0 ? 0.05F : -0.05F;
  return Signals(events, *model.prior, model.settings.graph_window)
      .tabulate(std::bit_cast<Signals::Row>(weights));
}

}  // namespace hyperclr
