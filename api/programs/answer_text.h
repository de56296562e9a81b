// Answers as CSV and as JSON. A score is the shortest text that reads back as the same float.
#pragma once

#include <span>
#include <string_view>

#include "include/hyperclr/lists.h"

namespace hyperclr {

struct ItemNames {
  std::span<const std::string> ids;
  std::span<const std::string> titles;  // or none
};

const char* name_of(Source source);

// In quotes. Bytes that are not UTF-8 become U+FFFD.
std::string json_string(std::string_view text);

std::string csv_header(ItemNames names);

// A row for each item. Without a user, the first cell is empty.
std::string answer_csv(ItemNames names, const Answer& answer, const std::string* user = nullptr);

// One object on one line.
std::string answer_json(ItemNames names, const Answer& answer, const std::string* user = nullptr);

}  // namespace hyperclr
