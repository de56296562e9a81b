// The few ways in which threads share a place in memory.
#pragma once

#include "kernels/common/portable.h"

namespace hyperclr {

// Integer atomics give the same result in any order. There are no float ones in this project.
using Word = unsigned long long;

HD void atomic_or(Word& word, Word bits) {
#ifdef __CUDA_ARCH__
  atomicOr(&word, bits);
#else
  __atomic_fetch_or(&word, bits, __ATOMIC_RELAXED);
#endif
}

HD void atomic_add(Word& word, Word amount) {
#ifdef __CUDA_ARCH__
  atomicAdd(&word, amount);
#else
  __atomic_fetch_add(&word, amount, __ATOMIC_RELAXED);
#endif
}

HD void atomic_min(int32_t& place, int32_t value) {
#ifdef __CUDA_ARCH__
  atomicMin(&place, value);
#else
  int32_t seen = __atomic_load_n(&place, __ATOMIC_RELAXED);
  while (value < seen && !__atomic_compare_exchange_n(&place, &seen, value, /*weak=*/true,
                                                      __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
  }
#endif
}

// For a place that several threads may set to the same value at once. In PTX, volatile is relaxed.
template <class T>
HD void relaxed_store(T& place, T value) {
#ifdef __CUDA_ARCH__
  static_cast<volatile T&>(place) = value;
#else
  __atomic_store(&place, &value, __ATOMIC_RELAXED);
#endif
}

template <class T>
HD T relaxed_load(const T& place) {
#ifdef __CUDA_ARCH__
  return static_cast<const volatile T&>(place);
#else
  return __atomic_load_n(&place, __ATOMIC_RELAXED);
#endif
}

}  // namespace hyperclr
