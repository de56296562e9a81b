// Numbers distinct ids in order of first appearance.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace hyperclr {

// The same on every machine and in every version: item numbers and shuffled ties depend on it.
uint64_t hash_id(std::string_view id);

// Open addressing, because std::unordered_map would hold a node and a second copy of each id.
class IdTable {
 public:
  // The id's number, and a new one if it had none.
  int32_t number(std::string_view id);

  int32_t size() const { return static_cast<int32_t>(ids_.size()); }

  // The ids by number. The table is left empty.
  std::vector<std::string> release();

 private:
  struct Slot {
    uint32_t hash = 0;
    int32_t number = -1;  // -1 while free
  };

  void grow();

  std::vector<std::string> ids_;
  std::vector<Slot> slots_;  // a power of two, at most half of them taken
};

}  // namespace hyperclr
