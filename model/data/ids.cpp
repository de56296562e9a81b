#include "model/data/ids.h"

#include "model/data/read/id_table.h"

namespace hyperclr {

std::vector<int32_t> places_in(std::span<const std::string> known,
                               std::span<const std::string> ids) {
  IdTable table;
  for (const std::string& id : known) table.number(id);
  std::vector<int32_t> places;
  places.reserve(ids.size());
  for (const std::string& id : ids) {
    const int32_t place = table.number(id);
    places.push_back(place < std::ssize(known) ? place : kAbsent);
  }
  return places;
}

}  // namespace hyperclr
