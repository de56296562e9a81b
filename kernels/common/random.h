// Counter-based random numbers: a draw is a hash of what it is for, so every device and thread
// count sees the same one, and a backward pass can repeat it.
#pragma once

#include "kernels/common/portable.h"

namespace hyperclr {

// The purposes of draws. The values are part of what a seed means: add to the end.
enum class Draw : uint32_t {
  weights,
  shuffle,
  dropout,
  neighbours,
  hide_times,
  negatives,
  ties,
  synth,
  augment,
  shared_negatives,
  scored_users,
  ranker
};

// A stream of draws, narrowed by chaining: Random(seed, Draw::dropout).with(step).with(user).
class Random {
 public:
  Random() = default;
  HD Random(uint64_t seed, Draw purpose) : key_(mix(mix(seed) + static_cast<uint64_t>(purpose))) {}

  HD Random with(uint64_t label) const {
    Random narrowed;
    narrowed.key_ = mix(key_ + label);
    return narrowed;
  }

  template <class Text>
  Random with_text(const Text& text) const {
    Random narrowed = *this;
    for (const unsigned char letter : text) narrowed = narrowed.with(letter);
    return narrowed;
  }

  // Draw number `counter`. Only 32-bit arithmetic, so a loop over counters vectorises.
  HD uint32_t bits(uint32_t counter) const {
    return mix(mix(counter + static_cast<uint32_t>(key_)) ^ static_cast<uint32_t>(key_ >> 32));
  }

  // Uniform on [0, 1).
  HD float uniform(uint32_t counter) const {
    return static_cast<float>(static_cast<int32_t>(bits(counter) >> 8)) * 0x1p-24F;
  }

  // Uniform on 0 .. bound - 1.
  HD uint32_t below(uint32_t bound, uint32_t counter) const {
    return static_cast<uint32_t>(uint64_t{bits(counter)} * bound >> 32);
  }

 private:
  // SplitMix64's step and MurmurHash3's finaliser: bijections with full avalanche.
  HD static uint64_t mix(uint64_t x) {
    x += 0x9e3779b97f4a7c15;
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
    x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
    return x ^ (x >> 31);
  }
  HD static uint32_t mix(uint32_t x) {
    x = (x ^ (x >> 16)) * 0x85ebca6bU;
    x = (x ^ (x >> 13)) * 0xc2b2ae35U;
    return x ^ (x >> 16);
  }

  uint64_t key_ = 0;
};

}  // namespace hyperclr
