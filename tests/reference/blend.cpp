#include "tests/reference/blend.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "tests/reference/item_graphs.h"

namespace hyperclr::reference {
namespace {

constexpr int kMemory = 256;

int item_of_age(const Integers& history, int age) { return history[history.size() - 1 - age]; }

int remembered(const Integers& history) {
  return std::min(static_cast<int>(history.size()), kMemory);
}

Dense counts(int items, const std::vector<Timed>& training) {
  std::vector<double> times;
  for (const Timed& user : training)
    times.insert(times.end(), user.times.begin(), user.times.end());
  std::ranges::sort(times);
  Dense sums(items, 4);
  for (const Timed& user : training) {
    for (int age = 0; age < std::ssize(user.items); ++age) {
      double* row = sums[item_of_age(user.items, age)];
      row[0] += 1;
      row[1] += std::pow(0.5, age);
      row[2] += std::pow(0.8, age);
      row[3] += user.times.rbegin()[age] >= times[times.size() * 9 / 10] ? 1 : 0;
    }
  }
  return sums;
}

double moment(const std::vector<Timed>& training) {
  std::vector<double> waits;
  for (const Timed& user : training) {
    for (size_t e = 1; e < user.times.size(); ++e)
      waits.push_back(user.times[e] - user.times[e - 1]);
  }
  std::erase(waits, 0);
  std::ranges::sort(waits);
  return waits[waits.size() / 2] / 10;
}

std::vector<Dense> link_sums(int items, const std::vector<Timed>& training, int window) {
  const double within = moment(training);
  Lists lists;
  Dense together(items, items);
  Dense later(items, items);
  for (const auto& [list, times] : training) {
    lists.push_back(list);
    for (int a = 0; a < std::ssize(list); ++a) {
      for (int b = a + 1; b < std::ssize(list) && b - a <= window; ++b) {
        const bool near = times[b] - times[a] <= within;
        (near ? together : later)[list[a]][list[b]] += near ? 1 : 1. / (b - a);
      }
    }
  }
  const Dense any = forward_sums(items, lists, window);
  const Dense next = forward_sums(items, lists, 1);
  return {any, transpose(any), next, transpose(next), together + transpose(together), later};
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

Dense blend_signals(const std::vector<Timed>& training, int window, const Dense& links,
                    const Timed& history, const double* logits) {
  const int items = links.rows;
  const double length = log_length(history.items);
  const Dense events = counts(items, training);
  const Dense of_item = map(events, [](double count) { return std::log(1 + count); });
  Dense signals = tabulate(items, 3, [&](int j, int k) {
    const double factors[] = {1, length, of_item[j][0]};
    return logits[j] * factors[k];
  });
  signals = side_by_side(signals, side_by_side(of_item, length * of_item));

  const std::vector<Dense> sums = link_sums(items, training, window);
  const auto of_link = [&](int i, int j, int k) {
    if (k == 0) return 1.;
    if (k >= 19) {
      const double both = sums[0][i][j] + sums[1][i][j];
      const double rest[] = {of_item[i][0], of_item[j][0],
                             std::sqrt(both / std::sqrt((events[i][0] + 2) * (events[j][0] + 2))),
                             std::log(1 + both), std::log(both)};
      return rest[k - 19];
    }
    const double sum = sums[(k - 1) / 3][i][j];
    const double scales[] = {std::sqrt(sum / (events[i][0] + 2)),
                             std::sqrt(sum / (events[j][0] + 2)), std::log(1 + sum)};
    return scales[(k - 1) % 3];
  };
  const Dense weights = link_weights(items, history, moment(training));
  signals = side_by_side(signals, tabulate(items, 72, [&](int j, int k) {
                           double total = 0;
                           for (int i = 0; i < items; ++i) {
                             if (links[i][j] != 0)
                               total += weights[k / 24][i] * of_link(i, j, k % 24);
                           }
                           return total;
                         }));
  return side_by_side(signals, repeat_signals(items, history.items));
}

}  // namespace hyperclr::reference
