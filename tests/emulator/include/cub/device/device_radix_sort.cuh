// Stand-in for CUB's stable sort of pairs with integer keys.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <numeric>
#include <type_traits>
#include <utility>
#include <vector>

#include "tests/emulator/fault.h"
#include "tests/emulator/include/cuda_runtime.h"
#include "tests/emulator/memory.h"
#include "tests/emulator/stream.h"

namespace cub {

struct DeviceRadixSort {
  template <class Key, class Value, class Count>
  static cudaError_t SortPairs(void* scratch, size_t& scratch_bytes, const Key* keys_in,
                               Key* keys_out, const Value* values_in, Value* values_out,
                               Count count, int begin_bit = 0, int end_bit = sizeof(Key) * 8,
                               cudaStream_t stream = nullptr) {
    using namespace hyperclr::emulator;
    using Bits = std::make_unsigned_t<Key>;
    constexpr int kKeyBits = std::numeric_limits<Bits>::digits;
    const auto size = static_cast<size_t>(count);
    const size_t needed = 256 + size * (sizeof(Key) + sizeof(Value));
    if (scratch == nullptr) {
      scratch_bytes = needed;
      return cudaSuccess;
    }
    require(scratch_bytes >= needed, "SortPairs: the temporary storage is too small");
    require(0 <= begin_bit && begin_bit <= end_bit && end_bit <= kKeyBits,
            "SortPairs: the bit range lies outside the key");
    require_disjoint({{"SortPairs: the temporary storage", scratch, needed},
                      {"SortPairs: the key output", keys_out, size * sizeof(Key)},
                      {"SortPairs: the value output", values_out, size * sizeof(Value)}},
                     {{"SortPairs: the key input", keys_in, size * sizeof(Key)},
                      {"SortPairs: the value input", values_in, size * sizeof(Value)}});

    const auto digits = [=](size_t at) -> uint64_t {
      if (begin_bit == end_bit) return 0;
      // Flipping the sign bit puts negative keys first.
      const uint64_t bits = static_cast<Bits>(keys_in[at] ^ std::numeric_limits<Key>::min());
      return bits >> begin_bit << (64 - (end_bit - begin_bit));
    };
    enqueue(stream, Origin::here("SortPairs"), [=] {
      std::vector<size_t> order(size);
      std::iota(order.begin(), order.end(), 0);
      std::ranges::sort(order, {}, [&](size_t at) { return std::pair(digits(at), at); });
      for (size_t i = 0; i < size; ++i) {
        keys_out[i] = keys_in[order[i]];
        values_out[i] = values_in[order[i]];
      }
      poison(scratch, needed);
    });
    return cudaSuccess;
  }
};

}  // namespace cub
