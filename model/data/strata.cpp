#include "model/data/strata.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace hyperclr {

ItemStrata stratify(const Histories& training, int32_t items, int32_t count) {
  std::vector<double> masses(items, 1);
  for (const int32_t item : training.items) ++masses[item];
  for (double& mass : masses) mass = std::sqrt(mass);

  ItemStrata strata{.items = std::vector<int32_t>(items)};
  std::iota(strata.items.begin(), strata.items.end(), 0);
  std::ranges::sort(strata.items, {}, [&](int32_t item) { return std::pair(-masses[item], item); });

  double mass_left = std::reduce(masses.begin(), masses.end());
  int32_t end = 0;
  for (int32_t left = std::min(count, items); left > 1; --left) {
    const double goal = mass_left - mass_left / left;
    do {
      mass_left -= masses[strata.items[end++]];
    } while (items - end >= left && mass_left - masses[strata.items[end]] / 2 > goal);
    strata.starts.push_back(end);
  }
  strata.starts.push_back(items);
  return strata;
}

}  // namespace hyperclr
