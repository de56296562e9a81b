#include "model/run/metrics_file.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <sstream>

#include "model/base/memory_limit.h"
#include "model/data/read/dates.h"
#include "model/evaluate/evaluation_json.h"

namespace hyperclr {
namespace {

using Json = nlohmann::ordered_json;

Json protocol_of(const Dataset& data, const Settings& settings, const UserSubset& tested) {
  const SplitRecord& split = data.split.record;
  Json json{{"split", name_of(split.kind)},
            {"by_moments", split.protocol.by_moments},
            {"ties", data.log.ties_shuffled ? "shuffle" : "file"},
            {"filter_seen", settings.filter_seen.value},
            {"users_scored", tested.users},
            {"users_with_targets", tested.of_users},
            {"targets_scored", tested.targets.size()}};
  if (split.cutoffs) {
    json["valid_from"] = format_time(split.cutoffs->valid);
    json["test_from"] = format_time(split.cutoffs->test);
  }
  return json;
}

double median_epoch_seconds(std::vector<EpochReport> epochs) {
  std::ranges::sort(epochs, {}, &EpochReport::train_seconds);
  const size_t count = epochs.size();
  return (epochs[(count - 1) / 2].train_seconds + epochs[count / 2].train_seconds) / 2;
}

// They add up to the total. `other` has the report, and the earlier parts of a resumed run.
Json phases_of(PhaseClock::Seconds phases, const RunFacts& facts) {
  phases["load"] = facts.load_seconds;
  double other = facts.total_seconds;
  for (const auto& [name, seconds] : phases) other -= seconds;
  phases["other"] = other;
  return phases;
}

}  // namespace

std::string encode_metrics(const Dataset& data, const Outcome& outcome,
                           const Outcome::Scores& scores, const RunFacts& facts) {
  const Log& log = data.log;
  Json json{{"model", outcome.model.settings.model},
            {"device", facts.on_gpu ? "cuda" : "cpu"},
            {"hardware", facts.hardware},
            {"data",
             {{"users", log.user_ids.size()},
              {"items", log.item_ids.size()},
              {"events", log.histories.items.size()}}},
            {"protocol", protocol_of(data, outcome.model.settings, scores.tested)},
            {"epochs", outcome.epochs.size()},
            {"best_epoch", outcome.best_epoch},
            {"refitted", outcome.refitted},
            {"peak_memory_bytes", peak_memory_bytes()},
            {"seconds",
             {{"load", facts.load_seconds},
              {"epoch", median_epoch_seconds(outcome.epochs)},
              {"evaluate", scores.seconds},
              {"total", facts.total_seconds},
              {"phases", phases_of(outcome.seconds, facts)}}},
            {"valid", evaluation_json(scores.valid)},
            {"test", evaluation_json(scores.test)},
            {"rules", rules_json(scores.rules)}};
  if (const Rankers& rankers = outcome.model.rankers; rankers.nights > 0) {
    json["nights"] = estimate_json(rankers.scores);
    json["nights"]["count"] = rankers.nights;
  }
  return json.dump(2) + '\n';
}

std::string encode_epochs(const Outcome& outcome) {
  std::string lines;
  for (const EpochReport& report : outcome.epochs) {
    const Json line{{"epoch", report.epoch},
                    {"loss", report.loss},
                    {"valid_ndcg@10", report.valid_ndcg},
                    {"train_seconds", report.train_seconds},
                    {"valid_seconds", report.valid_seconds}};
    lines += line.dump() + '\n';
  }
  return lines;
}

std::vector<EpochReport> decode_epochs(const std::string& text) {
  std::vector<EpochReport> epochs;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    const Json json = Json::parse(line);
    epochs.push_back({json.at("epoch"), json.at("loss"), json.at("valid_ndcg@10"),
                      json.at("train_seconds"), json.at("valid_seconds")});
  }
  return epochs;
}

}  // namespace hyperclr
