#include "model/data/baseline_graphs.h"

#include <algorithm>
#include <cmath>

#include "kernels/time/periods.h"

namespace hyperclr {
namespace {

// Sets each entry to value_of(row, column, its value so far).
template <class Function>
void set_values(Sparse& matrix, Function value_of) {
  matrix.values.resize(matrix.columns.size());
  for (int32_t r = 0; r < matrix.rows(); ++r) {
    for (int64_t entry = matrix.offsets[r]; entry < matrix.offsets[r + 1]; ++entry) {
      float& value = matrix.values[entry];
      value = static_cast<float>(value_of(r, matrix.columns[entry], value));
    }
  }
}

double row_size(const Sparse& matrix, int32_t r) {
  return static_cast<double>(matrix.row(r).size());
}

}  // namespace

Sparse log_popularity(const Histories& training, int32_t items) {
  constexpr double kNever = -60;  // far below any count's, yet its exponential is a normal float
  std::vector<int32_t> counts(items);
  for (const int32_t item : training.items) ++counts[item];
  const double most = std::ranges::max(counts);
  Sparse column{.columns = std::vector<int32_t>(items)};
  for (const int32_t count : counts) {
    column.values.push_back(static_cast<float>(count > 0 ? std::log(count / most) : kNever));
    column.offsets.push_back(std::ssize(column.values));
  }
  return column;
}

void normalize_symmetrically(Sparse& matrix, Sparse& transposed) {
  const auto value = [&](int32_t r, int32_t c) {
    return 1 / std::sqrt(row_size(matrix, r) * row_size(transposed, c));
  };
  set_values(matrix, [&](int32_t r, int32_t c, float) { return value(r, c); });
  set_values(transposed, [&](int32_t c, int32_t r, float) { return value(r, c); });
}

Sparse scaled_by_degrees(Sparse matrix) {
  set_values(matrix, [&](int32_t i, int32_t j, float value) {
    return value * (1 / row_size(matrix, i) + 1 / row_size(matrix, j));
  });
  return matrix;
}

std::vector<float> period_starts(const Histories& training, int32_t periods) {
  const bool timed = !training.times.empty();
  std::vector<int64_t> clock = training.times;
  for (int32_t user = 0; !timed && user < training.users(); ++user) {
    for (int64_t place = 0; place < std::ssize(training.of(user)); ++place) clock.push_back(place);
  }
  std::vector<float> starts(Periods::kClocks * static_cast<size_t>(periods));
  float* own = Out{starts.data(), periods}[timed ? Periods::kByTime : Periods::kByPlace];
  for (int32_t period = 0; period < periods; ++period) {
    const auto first = clock.begin() + std::ssize(clock) * period / periods;
    std::ranges::nth_element(clock, first);
    own[period] = static_cast<float>(*first);
  }
  return starts;
}

Histories events_in_period(const Histories& training, const std::vector<float>& starts,
                           int32_t period) {
  const Periods periods{{starts.data(), static_cast<int32_t>(starts.size() / Periods::kClocks)}};
  Histories events;
  for (int32_t user = 0; user < training.users(); ++user) {
    int64_t event = training.offsets[user];
    for (int32_t place = 0; event < training.offsets[user + 1]; ++place, ++event) {
      const int64_t time = training.times.empty() ? kUnknownTime : training.times[event];
      if (periods.of(time, place) == period) events.items.push_back(training.items[event]);
    }
    events.offsets.push_back(std::ssize(events.items));
  }
  return events;
}

}  // namespace hyperclr
