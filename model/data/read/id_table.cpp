#include "model/data/read/id_table.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <random>
#include <utility>

namespace hyperclr {

uint64_t hash_id(std::string_view id) {
  constexpr uint64_t kSeed = 0x4879706572434c52;  // "HyperCLR"
  return XXH3_64bits_withSeed(id.data(), id.size(), kSeed);
}

// With a seed that is known, chosen ids could crowd a few slots, and reading would take n² steps.
// No id's number depends on it.
uint32_t IdTable::slot_hash(std::string_view id) {
  static const uint64_t seed = std::random_device()();
  return static_cast<uint32_t>(XXH3_64bits_withSeed(id.data(), id.size(), seed));
}

IdTable::IdTable(std::span<const std::string> ids) {
  ids_.reserve(ids.size());
  for (const std::string& id : ids) {
    if (const int32_t place = size(); number(id) != place) ids_.push_back(id);
  }
}

// The id's slot, or else the free one that it would take.
size_t IdTable::slot_of(std::string_view id, uint32_t hash) const {
  const size_t mask = slots_.size() - 1;
  for (size_t at = hash & mask;; at = (at + 1) & mask) {
    const Slot& slot = slots_[at];
    if (slot.number == kAbsent || (slot.hash == hash && ids_[slot.number] == id)) return at;
  }
}

int32_t IdTable::number(std::string_view id, uint32_t hash) {
  if (2 * ids_.size() >= slots_.size()) grow();
  Slot& slot = slots_[slot_of(id, hash)];
  if (slot.number == kAbsent) {
    slot = {hash, size()};
    ids_.emplace_back(id);
  }
  return slot.number;
}

std::vector<std::string> IdTable::release() { return std::exchange(*this, {}).ids_; }

void IdTable::grow() {
  std::vector<Slot> grown(2 * slots_.size());
  const size_t mask = grown.size() - 1;
  for (const Slot& slot : slots_) {
    if (slot.number < 0) continue;
    size_t at = slot.hash & mask;
    while (grown[at].number >= 0) at = (at + 1) & mask;
    grown[at] = slot;
  }
  slots_ = std::move(grown);
}

void IdColumn::add(std::string_view id) {
  constexpr size_t kBatch = 64;
  const uint32_t hash = IdTable::slot_hash(id);
  __builtin_prefetch(&table_.first_slot(hash));
  waiting_.push_back({hash, static_cast<uint32_t>(id.size())});
  waiting_text_ += id;
  if (waiting_.size() == kBatch) flush();
}

void IdColumn::add_apart(std::string_view id, size_t count) {
  flush();
  numbers_.resize(size() + count, table_.size());
  table_.ids_.emplace_back(id);
}

void IdColumn::flush() {
  // First the strings, and then the text that the long ones point to.
  for (const bool text : {false, true}) {
    for (const Waiting& id : waiting_) {
      const int32_t likely = table_.first_slot(id.hash).number;
      if (likely < 0) continue;
      const std::string& known = table_.id(likely);
      __builtin_prefetch(text ? static_cast<const void*>(known.data()) : &known);
    }
  }
  std::string_view text = waiting_text_;
  for (const auto [hash, size] : waiting_) {
    numbers_.push_back(table_.number(text.substr(0, size), hash));
    text.remove_prefix(size);
  }
  waiting_.clear();
  waiting_text_.clear();
}

std::vector<int32_t>& IdColumn::numbers() {
  flush();
  return numbers_;
}

std::vector<std::string> IdColumn::release_ids() {
  flush();
  return table_.release();
}

}  // namespace hyperclr
