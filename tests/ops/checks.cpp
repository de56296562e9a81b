// A trial's comparisons with the reference. A failure names the line of the case that asked.
#include <gtest/gtest.h>

#include <cmath>

#include "tests/ops/trial.h"

namespace hyperclr::op_tests {
namespace {

// What a sum of floats near 1 may lose, which remains even where the true gradient is 0.
constexpr double kRounding = 1e-6;

#define FAIL_AT(where) ADD_FAILURE_AT((where).file_name(), static_cast<int>((where).line()))

double length(const Dense& x) {
  double squares = 0;
  for (const double value : x.values) squares += std::isfinite(value) ? value * value : 0;
  return std::sqrt(squares);
}

double typical_size(const Dense& x) { return length(x) / std::sqrt(x.values.size()); }

// The slope of Σ dy ⊙ formula() as x, which the formula reads, moves along `direction`.
double central_difference(const std::function<Dense()>& formula, const Dense& dy, Dense& x,
                          const Dense& direction) {
  const Dense start = x;
  const double step = 1e-5 * typical_size(x);
  x = start + step * direction;
  const Dense ahead = formula();
  x = start - step * direction;
  const Dense behind = formula();
  x = start;
  return sum(dy * (ahead - behind)) / (2 * step);
}

}  // namespace

Dense Trial::change_in(const Tensor& tensor) {
  return tensor.add ? read(tensor) - tensor : read(tensor);
}

void Trial::expect(const Tensor& tensor, const Dense& wanted, Where where) {
  ASSERT_EQ(tensor.values.size(), wanted.values.size()) << "at line " << where.line();
  const Dense found = change_in(tensor);
  const double typical = typical_size(wanted) + (tensor.add ? typical_size(tensor) : 0);
  for (size_t i = 0; i < found.values.size(); ++i) {
    const double value = wanted.values[i];
    const double allowed = std::isfinite(value) ? tolerance * (std::abs(value) + typical) : 0;
    if (found.values[i] == value || std::abs(found.values[i] - value) <= allowed) continue;
    FAIL_AT(where) << "wrong value at row " << i / found.width << ", column " << i % found.width
                   << ": " << found.values[i] << " for " << value;
    return;
  }
}

void Trial::expect(const Integers& found, const Integers& wanted, Where where) {
  ASSERT_EQ(found.size(), wanted.size()) << "at line " << where.line();
  for (size_t i = 0; i < found.size(); ++i) {
    if (found[i] == wanted[i]) continue;
    FAIL_AT(where) << "wrong integer at " << i << ": " << found[i] << " for " << wanted[i];
    return;
  }
}

// Every element of a direction is at least ½ in size, so a single wrong element shows.
void Trial::expect_gradients(const std::function<Dense()>& formula, const Dense& dy,
                             std::initializer_list<Gradient> gradients, Where where) {
  constexpr int kDirections = 2;
  for (const Gradient& gradient : gradients) {
    const Dense found = change_in(gradient.is);
    const double allowed = tolerance * length(found) + kRounding * std::sqrt(found.values.size());
    for (int turn = 0; turn < kDirections; ++turn) {
      const Dense direction = map(random(found.rows, found.width, 0.5),
                                  [](double v) { return v + std::copysign(0.5, v); });
      if (!differentiate_) continue;  // after the draws, which later data must not depend on
      const double wanted = central_difference(formula, dy, gradient.of, direction);
      const double slope = sum(found * direction);
      if (std::abs(slope - wanted) <= allowed) continue;
      FAIL_AT(where) << "wrong gradient number " << &gradient - gradients.begin() + 1
                     << ": a slope of " << slope << " for " << wanted << ", off by "
                     << std::abs(slope - wanted) / allowed << " tolerances";
      break;
    }
  }
}

void Trial::require(bool holds, const std::string& claim, Where where) {
  if (!holds) FAIL_AT(where) << "it is not true that " << claim;
}

}  // namespace hyperclr::op_tests
