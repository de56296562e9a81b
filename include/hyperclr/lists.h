// Requests for lists of items, and their answers. docs/recommending.md has the rules.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace hyperclr {

// Which items a list may hold.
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
  // Whether a list may repeat an item of the history that the model does not know. See item_id().
  bool repeat_unknown = false;
};

struct RecommendRequest {
  std::optional<std::string> user;   // whose stored events the history joins
  std::vector<std::string> history;  // oldest first
  // Of the history, in microseconds. Without them, it follows the user's stored events.
  std::vector<int64_t> times;
  ListOptions list;
  std::vector<std::string> types;  // of the history's events, such as "view"; optional
  // In place of all the above but `list`: the items of a basket, to be completed.
  std::vector<std::string> together;
};

struct Recommendation {
  int32_t item;  // a place in the model's item ids, unless `repeat_unknown` was asked for
  float score;

  bool operator==(const Recommendation&) const = default;
};

enum class Source { model, popular };

struct Answer {
  std::vector<Recommendation> items;  // best first
  Source source = Source::model;
  std::vector<std::string> unknown_items;  // those of the history that the model lacks, once each
  bool new_user = false;      // the model has no embedding for the user, and took the average one
  bool unknown_user = false;  // the run has no such user, so the history alone counted
  std::vector<std::string> unknown_candidates;  // those of the list's options, once each

  // Past the model's ids, an item is a place in `unknown_items`.
  const std::string& item_id(int32_t item, std::span<const std::string> model_ids) const {
    const auto place = static_cast<size_t>(item);
    return place < model_ids.size() ? model_ids[place] : unknown_items[place - model_ids.size()];
  }
};

}  // namespace hyperclr
