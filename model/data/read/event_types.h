// Numbers the types of a log's events, such as view and purchase.
#pragma once

#include <map>

#include "model/data/events.h"
#include "model/data/read/origin.h"

namespace hyperclr {

// In lower case, with _ between its words: "Add to cart" is add_to_cart. Empty if it has no word.
std::string type_name(std::string_view text);

// The type's number among these names, or 0.
uint8_t type_number(std::span<const std::string> names, std::string_view text);

class EventTypes {
 public:
  // These keep their numbers.
  explicit EventTypes(std::vector<std::string> earlier)
      : names_(std::move(earlier)), earlier_(names_.size()) {}

  // 0 for a cell that holds no type. Past the limits, a column that the user has named fails, and
  // any other is taken for free text.
  uint8_t number(std::string_view cell, bool named_column);

  // Renumbers the new types by name, so that the order of the rows changes nothing. Returns all
  // the names.
  std::vector<std::string> finish(Events& events, const Note& note) &&;

 private:
  std::vector<std::string> names_;
  size_t earlier_;
  std::map<std::string, uint8_t, std::less<>> spellings_;
  bool is_free_text_ = false;
};

}  // namespace hyperclr
