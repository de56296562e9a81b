#include "kernels/common/arena.h"

#include <algorithm>
#include <memory>

#include "kernels/common/huge_pages.h"

#ifdef HYPERCLR_ADDRESS_SANITIZER
#include <sanitizer/asan_interface.h>
#endif

namespace hyperclr {
namespace {

// AddressSanitizer sees a block as one object, unless it is told of a guard after each range.
#ifdef HYPERCLR_ADDRESS_SANITIZER
constexpr size_t kGuardBytes = Arena::kAlignment;

void expose(std::byte* start, size_t open_bytes, size_t all_bytes) {
  ASAN_UNPOISON_MEMORY_REGION(start, open_bytes);
  ASAN_POISON_MEMORY_REGION(start + open_bytes, all_bytes - open_bytes);
}
#else
constexpr size_t kGuardBytes = 0;

void expose(std::byte* /*start*/, size_t /*open_bytes*/, size_t /*all_bytes*/) {}
#endif

}  // namespace

Arena::~Arena() {
  for (const Block& block : blocks_) {
    expose(block.data, block.touched, block.touched);
    memory_.release(block.data);
  }
}

size_t Arena::bytes_held() const {
  size_t bytes = 0;
  for (const Block& block : blocks_) bytes += block.size;
  return bytes;
}

size_t Arena::bytes_untouched() const {
  size_t bytes = 0;
  for (const Block& block : blocks_) bytes += block.size - block.touched;
  return bytes;
}

void Arena::give_back_pages() {
  for (const Block& block : blocks_) hyperclr::give_back_pages(block.data, block.size);
}

void Arena::keep_scopes_apart(const std::function<void()>& work, size_t least_bytes,
                              std::function<void()> before_reuse) {
  const Scope all(*this);
  const std::shared_ptr<void> at_end(nullptr, [this](void*) { before_reuse_ = nullptr; });
  least_reused_ = least_bytes;
  before_reuse_ = std::move(before_reuse);
  work();
}

void Arena::rewind(Cursor to) {
  if (before_reuse_) {
    if (cursor_.taken - to.taken < least_reused_) return;
    before_reuse_();
  }
  cursor_ = to;
}

void* Arena::take_bytes(size_t bytes) {
  constexpr size_t kLargestSpare = size_t{128} << 20;
  const size_t asked = bytes;
  bytes = round_up(std::max<size_t>(bytes, 1), kAlignment) + kGuardBytes;
  while (cursor_.block < blocks_.size() && cursor_.used + bytes > blocks_[cursor_.block].size) {
    cursor_ = {cursor_.block + 1, 0, cursor_.taken};
  }
  if (cursor_.block == blocks_.size()) {
    // With room to spare, later ops reuse these pages. Those never touched cost a CPU nothing.
    const size_t size = bytes + std::min(std::max(4 * bytes, bytes_held()), kLargestSpare);
    blocks_.reserve(blocks_.size() + 1);  // so that the new block cannot leak
    // The extra bytes keep two blocks from ever passing for one range.
    blocks_.push_back({static_cast<std::byte*>(memory_.allocate(size + kAlignment)), size});
  }
  Block& block = blocks_[cursor_.block];
  std::byte* start = block.data + cursor_.used;
  cursor_.used += bytes;
  cursor_.taken += bytes;
  block.touched = std::max(block.touched, cursor_.used);
  expose(start, asked, bytes);
  return start;
}

}  // namespace hyperclr
