// Numbers distinct ids in order of first appearance.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hyperclr {

inline constexpr int32_t kAbsent = -1;

// The same on every machine and in every version: item numbers and shuffled ties depend on it.
uint64_t hash_id(std::string_view id);

// Open addressing, because std::unordered_map would hold a node and a second copy of each id.
class IdTable {
 public:
  IdTable() = default;
  // Each id's number is its place, or the first of its places.
  explicit IdTable(std::span<const std::string> ids);

  // The id's number, or kAbsent.
  int32_t find(std::string_view id) const { return slots_[slot_of(id, slot_hash(id))].number; }
  // The id's number, and a new one if it had none.
  int32_t number(std::string_view id) { return number(id, slot_hash(id)); }

  const std::string& id(int32_t number) const { return ids_[number]; }
  int32_t size() const { return static_cast<int32_t>(ids_.size()); }

  // The ids by number. The table is left empty.
  std::vector<std::string> release();

 private:
  friend class IdColumn;

  struct Slot {
    uint32_t hash = 0;
    int32_t number = kAbsent;  // while free
  };

  static uint32_t slot_hash(std::string_view id);
  size_t slot_of(std::string_view id, uint32_t hash) const;
  int32_t number(std::string_view id, uint32_t hash);
  const Slot& first_slot(uint32_t hash) const { return slots_[hash & (slots_.size() - 1)]; }
  void grow();

  std::vector<std::string> ids_;
  std::vector<Slot> slots_ = std::vector<Slot>(1024);  // a power of two, at most half taken
};

// The numbers of a long run of ids. It looks them up in batches, so that the waits for memory
// overlap.
class IdColumn {
 public:
  void add(std::string_view id);

  // Adds the id `count` times, under a number that no other call shares.
  void add_apart(std::string_view id, size_t count);

  // Looks up the ids that still wait, which distinct() does not count.
  void flush();

  size_t size() const { return numbers_.size() + waiting_.size(); }
  size_t distinct() const { return table_.size(); }
  std::vector<int32_t>& numbers();
  std::vector<std::string> release_ids();

 private:
  struct Waiting {
    uint32_t hash;
    uint32_t size;
  };

  IdTable table_;
  std::vector<int32_t> numbers_;
  std::vector<Waiting> waiting_;
  std::string waiting_text_;
};

}  // namespace hyperclr
