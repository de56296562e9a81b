// Requests for lists of items, and their answers. docs/recommending.md has the rules.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace hyperclr {

// Which items a list may hold. It changes no score.
struct Stock {
  std::optional<std::vector<std::string>> candidates;  // without these, every item
  std::vector<std::string> exclude;
};

// What becomes of the items of a history.
enum class SeenItems { as_trained, keep, drop };

struct ListOptions {
  int32_t k = 10;
  SeenItems seen = SeenItems::as_trained;
  Stock stock;  // narrows the one that the model was loaded with
};

struct RecommendRequest {
  std::optional<std::string> user;   // whose stored events come before the history
  std::vector<std::string> history;  // oldest first
  std::vector<int64_t> times;        // of the history, in microseconds; or none
  ListOptions list;
};

struct Recommendation {
  int32_t item;  // a place in the model's item ids
  float score;

  bool operator==(const Recommendation&) const = default;
};

enum class Source { model, popular };

struct Answer {
  std::vector<Recommendation> items;  // best first
  Source source = Source::model;
  std::vector<std::string> unknown_items;  // those of the history that were skipped, once each
  bool new_user = false;  // the model has no embedding for the user, and took the average one
};

}  // namespace hyperclr
