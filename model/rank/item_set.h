#pragma once

#include <cstdint>
#include <vector>

namespace hyperclr {

// Some of a catalogue's items, laid out as ItemFilter reads them.
class ItemSet {
 public:
  ItemSet(int32_t items, bool all) : words_((items + 31) / 32, all ? UINT32_MAX : 0) {
    if (items % 32 != 0) words_.back() |= UINT32_MAX << items % 32;
  }

  bool contains(int32_t item) const { return (words_[item / 32] >> item % 32 & 1) != 0; }
  void insert(int32_t item) { words_[item / 32] |= 1U << item % 32; }
  void erase(int32_t item) { words_[item / 32] &= ~(1U << item % 32); }
  const std::vector<uint32_t>& words() const { return words_; }

  bool operator==(const ItemSet&) const = default;

 private:
  std::vector<uint32_t> words_;
};

}  // namespace hyperclr
