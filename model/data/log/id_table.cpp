#include "model/data/log/id_table.h"

#include <xxhash.h>

#include <algorithm>
#include <utility>

namespace hyperclr {

uint64_t hash_id(std::string_view id) {
  constexpr uint64_t kSeed = 0x4879706572434c52;  // "HyperCLR"
  return XXH3_64bits_withSeed(id.data(), id.size(), kSeed);
}

int32_t IdTable::number(std::string_view id) {
  if (2 * ids_.size() >= slots_.size()) grow();
  const auto hash = static_cast<uint32_t>(hash_id(id));
  for (size_t at = hash;; ++at) {
    Slot& slot = slots_[at & (slots_.size() - 1)];
    if (slot.number < 0) {
      slot = {hash, size()};
      ids_.emplace_back(id);
      return slot.number;
    }
    if (slot.hash == hash && ids_[slot.number] == id) return slot.number;
  }
}

std::vector<std::string> IdTable::release() { return std::exchange(*this, {}).ids_; }

void IdTable::grow() {
  std::vector<Slot> grown(std::max<size_t>(1024, 2 * slots_.size()));
  const size_t mask = grown.size() - 1;
  for (const Slot& slot : slots_) {
    if (slot.number < 0) continue;
    size_t at = slot.hash & mask;
    while (grown[at].number >= 0) at = (at + 1) & mask;
    grown[at] = slot;
  }
  slots_ = std::move(grown);
}

}  // namespace hyperclr
