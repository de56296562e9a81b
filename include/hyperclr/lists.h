// Requests for lists of items, and their answers. docs/recommending.md has the rules.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace hyperclr {

// Which items a list may hold. It changes no score.
struct AllowedItems {
  std::optional<std::vector<std::string>> candidates;  // without these, every item
  std::vector<std::string> exclude;
};

// What becomes of the items of a history.
enum class SeenItems { as_trained, keep, drop };

struct ListOptions {
  int32_t k = 10;
  SeenItems seen = SeenItems::as_trained;
  AllowedItems stock;  // narrows what the model was loaded with
};

struct RecommendRequest {
  std::optional<std::string> user;   // whose stored events the history joins
  std::vector<std::string> history;  // oldest first
  // Of the history, in microseconds. Without them, it follows the user's stored events.
  std::vector<int64_t> times;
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
  bool new_user = false;      // the model has no embedding for the user, and took the average one
  bool unknown_user = false;  // the run has no such user, so the history alone counted
  std::vector<std::string> unknown_candidates;  // those of the list's options, once each
};

}  // namespace hyperclr
