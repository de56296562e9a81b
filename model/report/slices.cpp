#include "model/report/slices.h"

#include <fmt/format.h>

#include <algorithm>

#include "model/report/table.h"

namespace hyperclr::report {
namespace {

// "7", "7–9", or for the last group "7+".
std::string range_name(int32_t least, int32_t most, bool last) {
  if (least == most) return std::to_string(least);
  return last ? fmt::format("{}+", least) : fmt::format("{}–{}", least, most);
}

// Up to five ranges of the values, with about as many targets in each.
Slicing by_value(const char* name, const char* title, const char* x_label,
                 const std::vector<int32_t>& values) {
  Slicing slicing{name, {.title = title, .x_label = x_label}};
  std::vector<int32_t> sorted = values;
  std::ranges::sort(sorted);
  std::vector<int32_t> ceilings;
  auto begin = sorted.begin();
  for (int64_t groups_left = 5; begin != sorted.end(); --groups_left) {
    const int32_t most = begin[(sorted.end() - begin - 1) / groups_left];
    const auto end = std::upper_bound(begin, sorted.end(), most);
    slicing.chart.categories.push_back(
        {range_name(*begin, most, end == sorted.end()), count_text(end - begin)});
    ceilings.push_back(most);
    begin = end;
  }
  for (const int32_t value : values) {
    slicing.groups.push_back(std::ranges::lower_bound(ceilings, value) - ceilings.begin());
  }
  return slicing;
}

}  // namespace

std::vector<Point> Slicing::scores(std::span<const double> gains) const {
  std::vector<double> sums(chart.categories.size());
  std::vector<double> counts(sums.size());
  for (size_t t = 0; t < gains.size(); ++t) {
    sums[groups[t]] += weights[t] * gains[t];
    counts[groups[t]] += weights[t];
  }
  std::vector<Point> points(sums.size());
  for (size_t g = 0; g < sums.size(); ++g)
    points[g] = {static_cast<double>(g), sums[g] / counts[g]};
  return points;
}

std::vector<Slicing> slice_test_targets(const Dataset& data, std::span<const Query> targets) {
  const Histories& log = data.log.histories;
  const std::vector<int32_t> counts =
      EarlierRun{data.log, data.split.record, false}.learned_counts();
  std::vector<int32_t> lengths;
  std::vector<int32_t> popularities;
  std::vector<int32_t> repeats;
  for (const Query target : targets) {
    lengths.push_back(static_cast<int32_t>(target.end - log.offsets[target.user]));
    popularities.push_back(counts[log.items[target.target()]]);
    repeats.push_back(is_repeat(log, target) ? 1 : 0);
  }
  std::vector slicings{
      by_value("history_length", "Test NDCG@10 by history length",
               "Events before the target, and number of targets", lengths),
      by_value("item_popularity", "Test NDCG@10 by item popularity",
               "Training events of the item, and number of targets", popularities)};

  const int64_t repeated = std::ranges::count(repeats, 1);
  const int64_t others = std::ssize(repeats) - repeated;
  if (100 * repeated >= others && others > 0) {
    slicings.push_back(
        {"repeats",
         {.title = "Test NDCG@10 of new and repeated items",
          .x_label = "The item in its user's history, and number of targets",
          .categories = {{"new", count_text(others)}, {"repeated", count_text(repeated)}}},
         {repeats.begin(), repeats.end()}});
  }
  for (Slicing& slicing : slicings)
    slicing.weights = weights_of(data.split.record.protocol, targets);
  return slicings;
}

}  // namespace hyperclr::report
