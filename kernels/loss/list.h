// The ranker's loss. A candidate's score s is its start plus the first column of its outputs, and
// is read as log-odds. For a list with gains g and a weight w:
//   loss = Σ_i g_i (log Σ_j exp s_j - s_i) + w Σ_i (log(1 + exp s_i) - [g_i > 0] s_i)
// The first term orders the list, and the second makes σ(s) a chance.
#pragma once

#include "kernels/common/matrix.h"

namespace hyperclr {

struct ListLoss {
  static constexpr float kFarthest = 40;  // keeps the exponentials finite

  Rows rows;               // lists
  const int32_t* offsets;  // [lists + 1] their candidates
  const float* weights;    // [lists]
  const float* starts;     // [candidates]
  const float* gains;      // [candidates]
  In outputs;
  Out doutputs;
  float* losses;  // [lists]

  HD float score(int32_t c) const {
    return lesser(greater(starts[c] + outputs[c][0], -kFarthest), float{kFarthest});
  }

  template <class Team>
  HD void row(Team team, int32_t list) const {
    const int32_t first = offsets[list];
    const int32_t size = offsets[list + 1] - first;
    const float total = team.add_up(size, [&](int32_t i) { return expf(score(first + i)); });
    const float gain = team.add_up(size, [&](int32_t i) { return gains[first + i]; });
    const float log_total = logf(total);
    const float loss = team.add_up(size, [&](int32_t i) {
      const int32_t c = first + i;
      const float s = score(c);
      const float odds = expf(s);
      const float hit = gains[c] > 0 ? 1.F : 0.F;
      doutputs[c][0] = gain * odds / total - gains[c] + weights[list] * (odds / (1 + odds) - hit);
      for (int32_t column = 1; column < doutputs.width; ++column) doutputs[c][column] = 0;
      return gains[c] * (log_total - s) + weights[list] * (logf(1 + odds) - hit * s);
    });
    team.once([&] { losses[list] = loss; });
  }
};

}  // namespace hyperclr
