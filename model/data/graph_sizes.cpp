#include "model/data/graph_sizes.h"

#include <algorithm>
#include <utility>

#include "model/data/ids.h"

namespace hyperclr {

int64_t count_pairs(const Histories& histories, int32_t items) {
  std::vector<int32_t> last_user(items, kAbsent);
  int64_t pairs = 0;
  for (int32_t user = 0; user < histories.users(); ++user) {
    for (const int32_t item : histories.of(user)) {
      pairs += std::exchange(last_user[item], user) != user ? 1 : 0;
    }
  }
  return pairs;
}

// Items are numbered by a hash, so the first ones are a fair sample.
int64_t estimate_edges(const Histories& histories, int32_t items, int32_t window, int32_t most) {
  constexpr size_t kEventsAnItem = 256;
  const int32_t counted_items = std::min(items, 2048);
  std::vector<std::vector<std::span<const int32_t>>> surroundings(counted_items);
  for (int32_t user = 0; user < histories.users(); ++user) {
    const auto history = histories.of(user);
    for (int64_t place = 0; place < std::ssize(history); ++place) {
      const int32_t item = history[place];
      if (item >= counted_items || surroundings[item].size() == kEventsAnItem) continue;
      const int64_t first = std::max<int64_t>(place - window, 0);
      const int64_t end = std::min(place + window + 1, std::ssize(history));
      surroundings[item].push_back(history.subspan(first, end - first));
    }
  }
  std::vector<int32_t> last_row(items, kAbsent);
  int64_t edges = 0;
  for (int32_t item = 0; item < counted_items; ++item) {
    int32_t neighbours = 0;
    last_row[item] = item;
    for (const auto near : surroundings[item]) {
      if (neighbours >= most) break;
      for (const int32_t other : near)
        neighbours += std::exchange(last_row[other], item) != item ? 1 : 0;
    }
    edges += std::min(neighbours, most);
  }
  return edges * items / counted_items;
}

}  // namespace hyperclr
