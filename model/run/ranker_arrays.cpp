#include "model/run/ranker_arrays.h"

#include <cstring>

#include "model/run/consistency.h"

namespace hyperclr {
namespace {

constexpr size_t kOfItem = sizeof(ItemCounts) / sizeof(float);

constexpr std::pair<const char*, Ranker Rankers::*> kRankers[] = {
    {"ranker.next", &Rankers::next},
    {"ranker.together", &Rankers::together},
    {"ranker.challenger", &Rankers::challenger}};

}  // namespace

void RankerArrays::add(const Counts& counts) {
  file_.add<float>("counts.items", {&counts.items.data()->steps, counts.items.size() * kOfItem},
                   kOfItem);
  file_.add<float>("counts.trends", counts.trends);
  file_.add<float>("counts.follow_rates", counts.follow_rates);
  file_.add<int64_t>("counts.times",
                     integers_.emplace_back(std::vector{counts.now, counts.horizon}));
  file_.add<int64_t>("links.offsets", counts.links.offsets);
  file_.add<int32_t>("links.columns", counts.links.columns);
  file_.add<uint16_t>("links.values", counts.links.values, Links::kNumbers);
  file_.add<int64_t>("baskets.offsets", counts.baskets.items.offsets);
  file_.add<int32_t>("baskets.items", counts.baskets.items.columns);
  file_.add<float>("baskets.weights", counts.baskets.weights);
}

void RankerArrays::add(const Rankers& rankers) {
  for (const auto& [prefix, member] : kRankers) {
    const Ranker& ranker = rankers.*member;
    if (!ranker.is_trained()) continue;
    const std::string name(prefix);
    file_.add<float>(name + ".weights", ranker.weights);
    file_.add<float>(name + ".centres", ranker.centres);
    file_.add<float>(name + ".scales", ranker.scales);
    file_.add<int64_t>(name + ".lessons", {&ranker.lessons, 1});
  }
  if (rankers.nights == 0) return;
  std::vector<double>& sums = sums_.emplace_back(1, rankers.nights);
  for (const Sums& part : {rankers.lead, rankers.scores}) {
    sums.insert(sums.end(), {part.users, part.total, part.squares});
  }
  file_.add<double>("nights", sums);
}

std::shared_ptr<const Counts> get_counts(const Safetensors& file, int32_t items) {
  if (!file.arrays().contains("counts.items")) return nullptr;
  const std::vector<float> numbers = file.get<float>("counts.items");
  const std::vector<int64_t> times = file.get<int64_t>("counts.times");
  auto counts = std::make_shared<Counts>();
  counts->items.resize(numbers.size() / kOfItem);
  std::memcpy(counts->items.data(), numbers.data(), counts->items.size() * sizeof(ItemCounts));
  counts->trends = file.get<float>("counts.trends");
  counts->follow_rates = file.get<float>("counts.follow_rates");
  counts->now = times.at(0);
  counts->horizon = times.at(1);
  counts->links = {file.get<int64_t>("links.offsets"), file.get<int32_t>("links.columns"),
                   file.get<uint16_t>("links.values")};
  counts->baskets.items = {file.get<int64_t>("baskets.offsets"),
                           file.get<int32_t>("baskets.items")};
  counts->baskets.weights = file.get<float>("baskets.weights");
  check_counts(*counts, items);
  counts->find_trending();
  counts->baskets.index(items);
  return counts;
}

Rankers get_rankers(const Safetensors& file) {
  Rankers rankers;
  for (const auto& [prefix, member] : kRankers) {
    const std::string name(prefix);
    if (!file.arrays().contains(name + ".weights")) continue;
    rankers.*member = {file.get<float>(name + ".weights"), file.get<float>(name + ".centres"),
                       file.get<float>(name + ".scales"),
                       file.get<int64_t>(name + ".lessons").at(0)};
    check_ranker(rankers.*member, name);
  }
  if (!file.arrays().contains("nights")) return rankers;
  const std::vector<double> sums = file.get<double>("nights");
  check_nights(sums);
  rankers.nights = static_cast<int32_t>(sums[0]);
  rankers.lead = {sums[1], sums[2], sums[3]};
  rankers.scores = {sums[4], sums[5], sums[6]};
  return rankers;
}

}  // namespace hyperclr
