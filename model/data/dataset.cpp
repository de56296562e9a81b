#include "model/data/dataset.h"

#include <fmt/format.h>

#include <algorithm>

#include "include/hyperclr/errors.h"
#include "model/base/phrase.h"
#include "model/base/text.h"
#include "model/data/given_split.h"
#include "model/data/read/dates.h"
#include "model/data/read/time_column.h"
#include "model/data/time_split.h"

namespace hyperclr {
namespace {

std::optional<int64_t> test_date(const SplitOptions& splitting, const ReadOptions& reading) {
  if (splitting.date.empty()) return {};
  return parse_time(splitting.date, reading.date_order);
}

// Whatever a split says, what an earlier run saw can only train.
Split without_seen_targets(const Histories& log, SplitRecord record, SeenCounts seen) {
  for (int32_t user = 0; user < std::ssize(seen); ++user) {
    std::fill_n(record.roles.begin() + log.offsets[user], seen[user], Role::training);
  }
  return make_split(log, std::move(record));
}

void check_targets(const Split& split, bool warm) {
  if (!split.valid.empty() && !split.test.empty()) return;
  const char* part = split.valid.empty() ? "validation" : "test";
  if (warm) {
    throw std::runtime_error(
        fmt::format("too few events are new to the earlier run to give a {} target; use a newer "
                    "log, or train afresh",
                    part));
  }
  switch (split.record.kind) {
    case SplitKind::last:
      throw std::runtime_error(
          "no user has three events, so none can be held out; use a longer log");
    case SplitKind::time:
      throw std::runtime_error(
          phrase("no event of the {} period follows another of its user, so it has no target; "
                 "choose another date, or use `split=last`",
                 part));
    case SplitKind::given:
      throw std::runtime_error(
          fmt::format("the {} part has no target: each event is in an earlier part too, or is its "
                      "user's first; check the files and their user ids",
                      part));
  }
}

void check_training(const Histories& training) {
  for (int32_t user = 0; user < training.users(); ++user) {
    if (training.of(user).size() > 1) return;
  }
  throw std::runtime_error(
      "no user keeps two events once the rest are held out, so there is nothing to learn from; use "
      "a longer log");
}

void describe(const Split& split, const Note& note) {
  if (const auto cutoffs = split.record.cutoffs) {
    note(fmt::format("Validation starts at {}, and the test at {}.", format_time(cutoffs->valid),
                     format_time(cutoffs->test)));
  }
  note(fmt::format("Split: {} training events, {} validation targets, {} test targets",
                   split.training.items.size(), split.valid.size(), split.test.size()));
  const int64_t firsts =
      std::ranges::count(split.record.roles, Role::test) - std::ssize(split.test);
  if (firsts > 0) {
    note(fmt::format("Test events that are no targets, being their users' first: {}", firsts));
  }
  if (const int64_t cold = std::ranges::count(split.test, true, &Query::cold); cold > 0) {
    note(fmt::format("Test targets that count as misses, as no training event has their item: {}",
                     cold));
  }
}

}  // namespace

SplitOptions parse_split(std::string_view text) {
  const size_t colon = std::min(text.find(':'), text.size());
  std::string rule(trimmed(text.substr(0, colon)));
  std::ranges::transform(rule, rule.begin(), to_lower);
  const bool dated = colon < text.size();
  const std::string_view date = dated ? trimmed(text.substr(colon + 1)) : "";
  if (rule == "last" && !dated) return {};
  if (rule == "time" && dated != date.empty()) return {SplitKind::time, std::string(date)};
  throw UsageError(
      phrase("`split` cannot take {}; write last, time, or time:2024-03-12", excerpt(text)));
}

Dataset read_events(const LogSource& source, const ReadOptions& reading,
                    const SplitOptions& splitting, const Note& note, const EarlierRun* earlier) {
  if (splitting.kind != SplitKind::given) {
    return {earlier ? read_continuation(*earlier, source, reading, note)
                    : read_log(source, reading, note)};
  }
  Dataset data =
      join_parts(read_parts(source, splitting.valid, splitting.test, reading, note), note);
  if (earlier) return continue_parts(earlier->log, data, note);
  return data;
}

Dataset hold_out(Dataset data, const ReadOptions& reading, const SplitOptions& splitting,
                 const Note& note, const EarlierRun* earlier) {
  auto& [log, split] = data;
  Seen seen = earlier ? find_seen(*earlier, log) : Seen{};
  if (splitting.kind == SplitKind::last) {
    split = split_last(log.histories, seen.counts);
  } else if (splitting.kind == SplitKind::time) {
    const Cutoffs cutoffs = choose_cutoffs(log, test_date(splitting, reading), seen.counts, note);
    number_users_by_arrival(log, cutoffs, seen.counts);
    split = without_seen_targets(log.histories, split_at(log.histories, cutoffs), seen.counts);
  } else if (earlier) {
    split = without_seen_targets(log.histories, std::move(split.record), seen.counts);
  }
  split.record.absent_events = std::move(seen.absent_events);

  check_targets(split, /*warm=*/earlier != nullptr);
  check_training(split.training);
  describe(split, note);
  return data;
}

Dataset read_dataset(const LogSource& source, const ReadOptions& reading,
                     const SplitOptions& splitting, const Note& note, const EarlierRun* earlier) {
  const Note tell = note ? note : [](std::string_view /*unheard*/) {};
  test_date(splitting, reading);  // a wrong date fails before the log is read
  return hold_out(read_events(source, reading, splitting, tell, earlier), reading, splitting, tell,
                  earlier);
}

}  // namespace hyperclr
