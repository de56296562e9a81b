// The JSON bodies of requests. Each parser throws a UsageError that names the field at fault.
#pragma once

#include <string_view>

#include "include/hyperclr/lists.h"

namespace hyperclr {

constexpr size_t kMaxNesting = 8;
constexpr size_t kMaxHistory = 10'000;
constexpr int32_t kMaxK = 1000;

struct SimilarRequest {
  std::string item;
  ListOptions list;
};

// Windows tools write one before UTF-8 text.
constexpr std::string_view without_byte_order_mark(std::string_view text) {
  return text.substr(text.starts_with("\xef\xbb\xbf") ? 3 : 0);
}

RecommendRequest parse_recommend(std::string_view body);
SimilarRequest parse_similar(std::string_view body);

}  // namespace hyperclr
