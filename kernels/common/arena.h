#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "kernels/common/matrix.h"

namespace hyperclr {

// One device's allocator. Blocks are aligned to Arena::kAlignment.
struct Memory {
  void* (*allocate)(size_t bytes);
  void (*release)(void* block);
};

// A stack of device memory. It grows by adding blocks and frees none before it dies, so an address
// stays valid, and repeating a sequence of requests repeats the addresses and allocates nothing.
class Arena {
  struct Cursor {
    size_t block = 0;
    size_t used = 0;
    size_t taken = 0;  // of all blocks
  };

 public:
  static constexpr size_t kAlignment = 256;

  // Gives back, on exit, all that was taken during its life.
  class Scope {
   public:
    INLINE explicit Scope(Arena& arena) : arena_(arena), start_(arena.cursor_) {}
    INLINE ~Scope() { arena_.rewind(start_); }
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

    template <class T>
    INLINE T* take(size_t count) {
      return arena_.take<T>(count);
    }
    INLINE Out matrix(int32_t rows, int32_t width) { return arena_.matrix(rows, width); }

   private:
    Arena& arena_;
    Cursor start_;
  };

  explicit Arena(Memory memory) : memory_(memory) {}
  ~Arena();
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;

  // The memory is not initialised.
  template <class T>
  INLINE T* take(size_t count) {
    return static_cast<T*>(take_bytes(count * sizeof(T)));
  }
  INLINE Out matrix(int32_t rows, int32_t width) {
    return {take<float>(static_cast<size_t>(rows) * width), width};
  }

  // While `work` runs, a scope gives its memory back only if that is at least `least_bytes`, and
  // calls `before_reuse` if it does.
  void keep_scopes_apart(const std::function<void()>& work, size_t least_bytes,
                         std::function<void()> before_reuse);

  size_t bytes_held() const;
  // The part of them that was never taken, and so costs a CPU nothing.
  size_t bytes_untouched() const;
  // Only for a CPU's memory. The addresses stay valid, but the contents are lost.
  void give_back_pages();

 private:
  struct Block {
    std::byte* data;
    size_t size;
    size_t touched = 0;
  };

  void* take_bytes(size_t bytes);
  void rewind(Cursor to);

  Memory memory_;
  std::vector<Block> blocks_;
  Cursor cursor_;
  size_t least_reused_ = 0;
  std::function<void()> before_reuse_;
};

}  // namespace hyperclr
