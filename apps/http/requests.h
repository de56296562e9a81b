// The JSON bodies of requests. Each parser throws a UsageError that names the field at fault.
#pragma once

#include "model/recommend/recommender.h"

namespace hyperclr {

constexpr size_t kMaxNesting = 8;
constexpr size_t kMaxHistory = 10'000;
constexpr int32_t kMaxK = 1000;

struct SimilarRequest {
  std::string item;
  ListOptions list;
};

RecommendRequest parse_recommend(std::string_view body);
SimilarRequest parse_similar(std::string_view body);

}  // namespace hyperclr
