// CL4SRec's random views of a history (Xie et al., 2022).
#pragma once

#include "kernels/batch/batch.h"

namespace hyperclr {

// The share of a window's events that each change keeps, hides or shuffles, rounded down.
struct Augmentation {
  float crop;
  float mask;
  float reorder;
};

// Gives each window one of the three changes. A view fills its window's tokens, so that it can
// share the batch's packing: a crop is moved to the front, and masked tokens follow its last one.
struct Augment {
  static constexpr int32_t kMasked = -1;
  enum Change { kCrop, kMask, kReorder, kChanges };

  Rows rows;  // windows
  const Window* windows;
  const int32_t* offsets;
  const int32_t* items;
  const Step* step;
  uint32_t site;  // tells apart the views of one step
  Augmentation shares;
  int32_t* view;         // [tokens]
  int32_t* last_tokens;  // [windows]

  HD void element(int32_t w) const {
    const Window window = windows[w];
    const Random draws =
        step->draws(Draw::augment).with(site).with(window.user).with(window.skipped());
    uint32_t drawn = 0;
    const auto below = [&](int32_t bound) {
      return static_cast<int32_t>(draws.below(bound, drawn++));
    };
    const int32_t length = window.length();
    const auto part = [&](float share) {
      return static_cast<int32_t>(share * static_cast<float>(length));
    };

    const int32_t change = below(kChanges);
    const int32_t kept = change == kCrop ? greater(1, part(shares.crop)) : length;
    const int32_t* from = items + offsets[w] + below(length - kept + 1);
    int32_t* to = view + offsets[w];
    for (int32_t i = 0; i < length; ++i) to[i] = i < kept ? from[i] : kMasked;
    last_tokens[w] = offsets[w] + kept - 1;

    if (change == kMask) {
      for (int32_t i = 0, wanted = part(shares.mask); wanted > 0; ++i) {
        if (below(length - i) >= wanted) continue;
        to[i] = kMasked;
        --wanted;
      }
    } else if (change == kReorder) {
      const int32_t count = part(shares.reorder);
      int32_t* run = to + below(length - count + 1);
      for (int32_t i = count - 1; i > 0; --i) {
        const int32_t other = below(i + 1);
        const int32_t item = run[other];
        run[other] = run[i];
        run[i] = item;
      }
    }
  }
};

}  // namespace hyperclr
