// Adam for a table of which a step touches few rows. A row sleeps until it is next touched, and
// then makes up at once for the steps in between, in which its gradient was zero.
#pragma once

#include "kernels/adam/adam.h"

namespace hyperclr {

struct SleepingRows {
  AdamState state;
  int64_t* last_steps;  // the step that each row has reached
  float average_decay;
  float pace = 1;  // multiplies the learning rate

  // After n idle steps the moments are β₁ⁿ m and β₂ⁿ v. With the rates of the latest step for them
  // all, the weights have made ρ + ... + ρⁿ moves, ρ = β₁ / √β₂. The average takes them as made.
  template <class Team>
  HD void wake(Team team, int32_t r, int64_t until, AdamRates rate) const {
    constexpr double kRho = 0.9004503377814964;
    const int64_t idle = until - last_steps[r];
    team.sync();
    if (idle == 0) return;
    const auto mean_left = static_cast<float>(power(AdamRates::kBeta1, idle));
    const auto variance_left = static_cast<float>(power(AdamRates::kBeta2, idle));
    const auto moves = static_cast<float>(kRho * (1 - power(kRho, idle)) / (1 - kRho));
    const auto share =
        static_cast<float>((1 - power(average_decay, idle)) / (1 - power(average_decay, until)));
    team.each(state.weights.width, [&](auto at) {
      const auto m = at.load(state.means[r]);
      const auto v = at.load(state.variances[r]);
      const auto w = at.load(state.weights[r]) - moves * rate.move(m, v);
      at.store(state.weights[r], w);
      at.store(state.means[r], mean_left * m);
      at.store(state.variances[r], variance_left * v);
      AdamState::approach(at, state.averages[r], share, w);
    });
  }
};

// Brings every row up to the current step. A gradient that comes late for the steps before makes
// all of its moves at once, as if its mean had already decayed.
struct CatchUpRows {
  Rows rows;
  SleepingRows table;
  const Step* step;
  In late_gradients = {};  // optional

  template <class Team>
  HD void row(Team team, int32_t r) const {
    const int64_t t = step->number;
    if (t == 0) return;
    const AdamRates rate = AdamRates::of(t, table.pace * step->learning_rate, table.average_decay);
    table.wake(team, r, t, rate);
    team.once([&] { table.last_steps[r] = t; });
    if (!late_gradients) return;
    const AdamState& state = table.state;
    team.each(late_gradients.width, [&](auto at) {
      const auto g = at.load(late_gradients[r]);
      const auto v =
          at.load(state.variances[r]) + static_cast<float>(1 - AdamRates::kBeta2) * g * g;
      at.store(state.variances[r], v);
      at.store(state.weights[r], at.load(state.weights[r]) - rate.move(g, v));
    });
  }
};

// Row i of the gradients is that of the table's row `named[i]`. No row is named twice.
struct UpdateRows {
  Rows rows;
  const int32_t* named;
  In gradients;
  SleepingRows table;
  const Step* step;  // already advanced
  const AdamRates* rates;

  template <class Team>
  HD void row(Team team, int32_t i) const {
    const AdamState& state = table.state;
    const int32_t later = named[lesser(i + 2, rows.size() - 1)];
    prefetch(table.last_steps + later);
    team.prefetch(state.weights[later], gradients.width);
    team.prefetch(state.means[later], gradients.width);
    team.prefetch(state.variances[later], gradients.width);
    team.prefetch(state.averages[later], gradients.width);

    const int32_t r = named[i];
    const AdamRates rate = rates->faster(table.pace);
    table.wake(team, r, step->number - 1, rate);
    team.each(gradients.width, [&](auto at) { state.update(at, r, rate, at.load(gradients[i])); });
    team.once([&] { table.last_steps[r] = step->number; });
  }
};

}  // namespace hyperclr
