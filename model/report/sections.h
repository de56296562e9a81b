// The parts that a run's report and a study's have in common.
#pragma once

#include "model/data/dataset.h"
#include "model/evaluate/evaluation.h"
#include "model/report/page.h"

namespace hyperclr::report {

inline constexpr const char* kFullRanking = "Full ranking";
inline constexpr const char* kFullRankingNote =
    "Each target is ranked against the whole catalogue.";
inline constexpr const char* kShortlistRanking = "Sampled ranking";
inline constexpr const char* kShortlistRankingNote =
    "Each target is ranked against up to 99 items that its user never touched.";

inline constexpr const char* kCurveNote =
    "The ranker comes after training, so a final score may lie above its curve.";

inline Fact beside_popularity(const char* name, double score, double popularity) {
  return {name, score_text(score), "popularity " + score_text(popularity)};
}

// The size of the log, and its split.
std::string describe_data(const Dataset& data);
// What the targets are, and whether the seen filter is on.
std::string describe_protocol(const Dataset& data, const UserSubset& tested, bool filter_seen);

// `titles` may be empty.
void add_examples(Page& page, std::string_view whose, std::span<const ExampleList> lists,
                  const Log& log, std::span<const std::string> titles);

// What each setting became. Those that `asked` left open are marked.
std::vector<Fact> setting_facts(const Settings& became, const Settings& asked);

}  // namespace hyperclr::report
