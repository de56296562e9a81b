// Running out of memory frees each block once. This file replaces operator new.
#include <gtest/gtest.h>

#include <cstdlib>
#include <new>

#include "model/data/newer_log.h"

namespace {

int64_t blocks = 0;
int64_t allocations_left = -1;  // before one fails

}  // namespace

void* operator new(size_t bytes) {
  void* block = allocations_left-- == 0 ? nullptr : std::malloc(bytes);
  if (block == nullptr) throw std::bad_alloc();
  ++blocks;
  return block;
}
void operator delete(void* block) noexcept {
  blocks -= block != nullptr ? 1 : 0;
  std::free(block);
}
void operator delete(void* block, size_t) noexcept { operator delete(block); }

namespace hyperclr {
namespace {

// GCC 12 destroys an aggregate within braces twice, even one that they leave out, if a later
// member's initialiser throws.
TEST(NoMemory, JoiningLogsFreesEachBlockOnce) {
  Log log{.user_ids = {"ann"}, .item_ids = {"a", "b"}};
  log.histories.items = {0, 1};
  log.histories.end_user();
  log.reading.filters.drop_users = {"guest"};
  int failures = 0;
  for (bool joined = false; !joined;) {
    const int64_t before = blocks;
    allocations_left = failures;
    try {
      join_logs(log, log, [](std::string_view) {});
      joined = true;
    } catch (const std::bad_alloc&) {
      ++failures;
    }
    allocations_left = -1;
    ASSERT_EQ(blocks, before) << "after " << failures << " failures";
  }
  EXPECT_GT(failures, 10);
}

}  // namespace
}  // namespace hyperclr
