#include "model/run/metrics_file.h"

#include <nlohmann/json.hpp>
#include <sys/resource.h>

#include <algorithm>

#include "model/networks/network.h"

namespace hyperclr {
namespace {

using Json = nlohmann::ordered_json;

Json json_of(const Metrics& metrics) {
  Json json;
  for (const int k : Metrics::kCutoffs) json["hr@" + std::to_string(k)] = metrics.hr(k);
  for (const int k : Metrics::kCutoffs) json["ndcg@" + std::to_string(k)] = metrics.ndcg(k);
  json["mrr"] = metrics.mrr();
  return json;
}

Json json_of(const Evaluation& evaluation) {
  Json json{{"full", json_of(evaluation.full)}, {"sampled", json_of(evaluation.sampled)}};
  if (evaluation.repeated_targets.users() == 0) return json;
  for (const auto& [name, part] : {std::pair{"full_new", evaluation.new_targets},
                                   std::pair{"full_repeated", evaluation.repeated_targets}}) {
    if (part.users() > 0) json[name] = json_of(part);
    json[name]["users"] = part.users();
  }
  return json;
}

double median_epoch_seconds(std::vector<EpochReport> epochs) {
  std::ranges::sort(epochs, {}, &EpochReport::train_seconds);
  const size_t count = epochs.size();
  return (epochs[(count - 1) / 2].train_seconds + epochs[count / 2].train_seconds) / 2;
}

int64_t peak_memory_bytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return int64_t{usage.ru_maxrss} * 1024;
}

}  // namespace

std::string encode_metrics(const Log& log, const Outcome& outcome, const Outcome::Scores& scores,
                           const RunFacts& facts) {
  const Json json{{"model", kModelName},
                  {"device", facts.on_gpu ? "cuda" : "cpu"},
                  {"hardware", facts.hardware},
                  {"data",
                   {{"users", log.user_ids.size()},
                    {"items", log.item_ids.size()},
                    {"events", log.histories.items.size()}}},
                  {"protocol",
                   {{"split", "last"},
                    {"ties", log.ties_shuffled ? "shuffle" : "file"},
                    {"filter_seen", outcome.model.settings.filter_seen.value},
                    {"users_scored", scores.test.full.users()}}},
                  {"epochs", outcome.epochs.size()},
                  {"best_epoch", outcome.best_epoch},
                  {"refitted", outcome.refitted},
                  {"peak_memory_bytes", peak_memory_bytes()},
                  {"seconds",
                   {{"load", facts.load_seconds},
                    {"epoch", median_epoch_seconds(outcome.epochs)},
                    {"evaluate", scores.seconds},
                    {"total", facts.total_seconds}}},
                  {"valid", json_of(scores.valid)},
                  {"test", json_of(scores.test)}};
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

}  // namespace hyperclr
