#include "model/data/ids.h"

namespace hyperclr {

std::vector<int32_t> places_in(std::span<const std::string> known,
                               std::span<const std::string> ids) {
  const IdTable table(known);
  std::vector<int32_t> places;
  places.reserve(ids.size());
  for (const std::string& id : ids) places.push_back(table.find(id));
  return places;
}

}  // namespace hyperclr
