// A step allocates nothing. This file replaces operator new, which a growing arena calls too.
#include <atomic>
#include <cstdlib>
#include <new>

#include "model/data/read/synth.h"
#include "model/train/learner.h"
#include "tests/model/fixtures.h"

namespace {

std::atomic<int64_t> allocations;

}  // namespace

void* operator new(size_t bytes, std::align_val_t alignment) {
  ++allocations;
  const auto unit = static_cast<size_t>(alignment);
  void* block = std::aligned_alloc(unit, hyperclr::round_up(std::max<size_t>(bytes, 1), unit));
  if (block == nullptr) throw std::bad_alloc();
  return block;
}
void* operator new(size_t bytes) {
  return operator new(bytes, std::align_val_t{alignof(std::max_align_t)});
}
void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, size_t) noexcept { std::free(block); }
void operator delete(void* block, std::align_val_t) noexcept { std::free(block); }
void operator delete(void* block, size_t, std::align_val_t) noexcept { std::free(block); }

namespace hyperclr::model_tests {
namespace {

template <class Body>
int64_t allocations_in(Body body) {
  const int64_t before = allocations;
  body();
  return allocations - before;
}

TEST(Allocation, AWarmStepMakesNone) {
  const Log log = synthesize({.users = 100, .items = 300, .events = 1500});
  for (const auto& [threads, negatives] : {std::pair(1, "all"), {3, "all"}, {2, "50"}}) {
    const auto cpu = open_cpu(threads);
    const std::string assignments = "max_len=50 batch_tokens=200 negatives=";
    Learner learner(*cpu, small_settings(assignments + negatives), log.histories, 300);
    learner.start_epoch();
    EXPECT_GT(allocations_in([&] { learner.step(); }), 0) << "the first step sizes the scratch";
    learner.step();
    for (int epoch = 0; epoch < 2; ++epoch) {
      for (int32_t left = learner.start_epoch(); left > 0; --left) {
        EXPECT_EQ(allocations_in([&] { learner.step(); }), 0) << threads << " threads";
      }
    }
  }
}

}  // namespace
}  // namespace hyperclr::model_tests
