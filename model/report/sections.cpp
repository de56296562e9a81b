#include "model/report/sections.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "model/data/read/dates.h"

namespace hyperclr::report {
namespace {

Example example_of(const ExampleList& chosen, const Log& log, std::span<const std::string> titles) {
  constexpr int64_t kNewest = 5;
  const auto& [query, rank, list] = chosen;
  const int32_t target = log.histories.items[query.target()];
  const auto label = [&](int32_t item, bool is_target) {
    return Label{log.item_ids[item], titles.empty() ? "" : titles[item], is_target};
  };
  Example example{.user = log.user_ids[query.user],
                  .events = query.end - log.histories.offsets[query.user],
                  .target = label(target, true),
                  .verdict = fmt::format("Rank {} of {}", count_text(rank.full),
                                         count_text(std::ssize(log.item_ids)))};
  if (rank.full == Rank::kMiss) {
    example.verdict = query.cold ? "A miss: no training event has this item"
                                 : "A miss: the seen filter removed this item";
  }
  for (int64_t back = std::min(example.events, kNewest); back > 0; --back) {
    example.newest.push_back(label(log.histories.items[query.end - back], false));
  }
  for (const int32_t item : list) example.list.push_back(label(item, item == target));
  return example;
}

std::string text_of(const nlohmann::ordered_json& value) {
  if (value.is_number_float()) return fmt::format("{}", value.get<double>());
  return value.is_string() ? value.get<std::string>() : value.dump();
}

}  // namespace

std::string describe_data(const Dataset& data) {
  return fmt::format("{} users, {} items and {} events, of which {} are for training.",
                     count_text(std::ssize(data.log.user_ids)),
                     count_text(std::ssize(data.log.item_ids)),
                     count_text(std::ssize(data.log.histories.items)),
                     count_text(std::ssize(data.split.training.items)));
}

std::string describe_protocol(const Dataset& data, const UserSubset& tested, bool filter_seen) {
  const SplitRecord& split = data.split.record;
  const std::string targets = split.cutoffs ? "from " + format_time(split.cutoffs->test) + " on"
                              : split.kind == SplitKind::last
                                  ? (split.protocol.by_moments ? "each of its user's last moment"
                                                               : "each the last event of its user")
                                  : "from a ready-made split";
  return fmt::format("Test targets: {}, {}{}. {}Items that the user has already seen are {}.",
                     count_text(std::ssize(tested.targets)), targets,
                     tested.is_whole() ? "" : ", from " + describe(tested),
                     split.protocol.by_moments
                         ? "A moment's items are wanted at once, and each user weighs the same. "
                         : "",
                     filter_seen ? "left out of the ranking" : "ranked too");
}

void add_examples(Page& page, std::string_view whose, std::span<const ExampleList> lists,
                  const Log& log, std::span<const std::string> titles) {
  page.section("Sample recommendations",
               fmt::format("From {}, for test targets that are evenly spaced through the log, "
                           "whatever their rank.",
                           whose));
  std::vector<Example> examples;
  for (const ExampleList& chosen : lists) examples.push_back(example_of(chosen, log, titles));
  page.examples(examples);
}

std::vector<Fact> setting_facts(const Settings& became, const Settings& asked) {
  const auto values = settings_json(became);
  const auto given = settings_json(asked);
  std::vector<Fact> facts;
  for (const auto& [key, value] : values.items()) {
    const std::string text = text_of(value);
    const bool was_open = text != "auto" && text_of(given.at(key)) == "auto";
    facts.push_back({key, text, was_open ? "auto" : ""});
  }
  return facts;
}

}  // namespace hyperclr::report
