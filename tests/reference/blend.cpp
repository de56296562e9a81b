#include "tests/reference/blend.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace hyperclr::reference {
namespace {

constexpr int kMemory = 256;

int item_of_age(const Integers& history, int age) { return history[history.size() - 1 - age]; }

int remembered(const Integers& history) {
  return std::min(static_cast<int>(history.size()), kMemory);
}

}  // namespace

Dense repeat_signals(int items, const Integers& history) {
  Dense signals(items, 7);
  const int length = remembered(history);
  const std::set<int> distinct(history.end() - length, history.end());
  const double variety = static_cast<double>(distinct.size()) / length;
  Integers touches(items);
  for (int age = length - 1; age >= 0; --age) {
    const int item = item_of_age(history, age);
    const double newest = age == 0 ? 1 : 0;
    const double row[] = {1,
                          newest,
                          variety,
                          newest * variety,
                          std::log(length),
                          std::log(1 + age),
                          std::log(++touches[item])};
    std::ranges::copy(row, signals[item]);
  }
  return signals;
}

Dense link_weights(int items, const Timed& history, double within) {
  Dense weights(3, items);
  for (int age = 0; age < std::min(remembered(history.items), 32); ++age) {
    const int item = item_of_age(history.items, age);
    weights[age == 0 ? 0 : 1][item] += std::pow(0.8, age);
    if (age > 0 && history.times.back() - history.times.rbegin()[age] <= within) ++weights[2][item];
  }
  return weights;
}

double log_length(const Integers& history) { return std::log(remembered(history)); }

}  // namespace hyperclr::reference
