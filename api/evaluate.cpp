// A TrainedModel's scores beside the simple rules', on its held-out events or on a newer log.
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "api/options.h"
#include "api/parts.h"
#include "model/base/files.h"
#include "model/base/phrase.h"
#include "model/base/stop.h"
#include "model/base/text.h"
#include "model/data/read/write.h"
#include "model/evaluate/assessment.h"
#include "model/evaluate/evaluation_json.h"
#include "model/train/device_choice.h"

namespace hyperclr {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

Json json_of(const RankerScores& ranker, std::span<const int32_t> cutoffs) {
  Json json = evaluation_json(ranker.scores, cutoffs);
  for (size_t c = 0; c < cutoffs.size(); ++c) {
    json["catalogue"][fmt::format("coverage@{}", cutoffs[c])] = ranker.coverage[c];
  }
  return json;
}

void note_counts(const TestSet& test, const Assessment& result, const Note& tell) {
  tell(fmt::format("Scored {} of {}.", counted(std::ssize(test.targets), "target"),
                   counted(result.model.scores.full.users(), "user")));
  const auto note = [&](int64_t count, const char* what) {
    if (count > 0) tell(fmt::format("{}: {}", what, count));
  };
  note(result.unknown_items,
       "Targets that count as misses unless repeated, as the model does not know their item");
  note(result.unknown_histories, "Targets ranked by popularity, as no item before them is known");
  note(result.new_users, "Targets of new users, who have no embedding and get the average one");
  note(test.first_events, "Events that are no targets, being their users' first");
  note(test.late_events, "Events that are no targets, as the model saw a later one of their user");
}

void write_ranks(const TestSet& test, const Assessment& result, std::ostream& out) {
  const auto cell = [](Rank rank) {
    return rank.full == Rank::kMiss ? "" : std::to_string(rank.full);
  };
  const Histories& log = test.log.histories;
  out << "user,position,item,rank,popularity_rank,known\n";
  for (size_t t = 0; t < test.targets.size(); ++t) {
    const auto [user, end, cold, known_as, ahead] = test.targets[t];
    const int64_t event = end + ahead;
    out << fmt::format("{},{},{},{},{},{}\n", spreadsheet_cell(test.log.user_ids[user]),
                       event - log.offsets[user] + 1,
                       spreadsheet_cell(test.log.item_ids[log.items[event]]),
                       cell(result.model.ranks[t]), cell(result.popularity.ranks[t]), !cold);
  }
}

void check(const EvaluateOptions& options, const fs::path& folder) {
  check(options.hardware);
  const auto is_wrong = [](int32_t k) { return k < 1 || k > EvaluateOptions::kLongestCutoff; };
  if (options.cutoffs.empty() || std::ranges::any_of(options.cutoffs, is_wrong)) {
    throw UsageError(
        phrase("`k` takes one or more lengths from 1 to {}", EvaluateOptions::kLongestCutoff));
  }
  if (options.users < 0) throw UsageError(phrase("`users` takes a number from 1, or all"));
  std::error_code absent;
  const auto is_ranks_file = [&](const fs::path& path) {
    return fs::is_regular_file(path, absent) && fs::equivalent(path, options.ranks_file, absent);
  };
  if (std::ranges::any_of(options.log.files, is_ranks_file) ||
      is_ranks_file(folder / options.ranks_file.filename())) {
    throw UsageError(phrase("`ranks` names the log or a file of the run; choose another file"));
  }
}

TestSet test_set_for(const EarlierRun& run, const ReadOptions& remembered,
                     const EvaluateOptions& options, const Note& note) {
  if (options.log.empty()) {
    if (over_remembered(options.reading) != ReadOptions{}) {
      throw UsageError("options for reading need a log; name one");
    }
    return held_out_test_set(run);
  }
  const ReadOptions reading = over_remembered(options.reading, remembered);
  return newer_test_set(run, read_continuation(run, options.log, reading, note));
}

}  // namespace

Report TrainedModel::evaluate(const EvaluateOptions& options, const Monitor& monitor) const {
  check(options, parts_->folder);
  const StopScope stoppable(monitor.should_stop);
  const Run& run = parts_->run();
  const EarlierRun earlier = run.as_earlier();
  TestSet test = test_set_for(earlier, run.log.reading, options, monitor.note);
  const int32_t most = options.users > 0 ? options.users : run.model.settings.score_users;
  UserSubset subset =
      subset_of_users(test.log, test.targets, most,
                      run.model.protocol.by_moments && most != EvaluateOptions::kAllUsers
                          ? run.model.settings.score_moments
                          : Settings::kAll);
  test.targets = std::move(subset.targets);
  if (!subset.is_whole()) {
    monitor.note(phrase("Scoring {}; `users=all` scores every one", describe(subset)));
  }

  const auto device = open_device(options.hardware.device, options.hardware.threads, monitor.note);
  check_against_cpu(*device, run.model.settings);
  const Assessment result = assess(*device, run.model, earlier, test, options.cutoffs);
  if (!options.ranks_file.empty()) {
    write_file(options.ranks_file, [&](std::ostream& out) { write_ranks(test, result, out); });
  }
  note_counts(test, result, monitor.note);
  const bool filter_seen = run.model.settings.filter_seen;
  monitor.note(filter_seen
                   ? "Seen items were filtered out, so a repeated target is a miss."
                   : "Seen items were not filtered out, so a repeated target can be a hit.");

  const Json report{{"targets", test.targets.size()},
                    {"users", result.model.scores.full.users()},
                    {"users_with_targets", subset.of_users},
                    {"by_moments", run.model.protocol.by_moments},
                    {"filter_seen", filter_seen},
                    {"unknown_items", result.unknown_items},
                    {"unknown_histories", result.unknown_histories},
                    {"new_users", result.new_users},
                    {"first_events", test.first_events},
                    {"late_events", test.late_events},
                    {"model", json_of(result.model, options.cutoffs)},
                    {"popularity", json_of(result.popularity, options.cutoffs)},
                    {"rules", rules_json(result.rules)}};
  return {report.dump(2)};
}

}  // namespace hyperclr
