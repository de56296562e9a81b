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
#include "model/data/user_subset.h"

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
          "no user has three events that can be told apart in time, so none can be held out; use a "
          "longer log");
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

bool has_lessons(const Split& split) {
  std::vector<Query> targets;
  for (int32_t user = 0; user < split.training.users() && targets.empty(); ++user) {
    add_targets(split.training, user, split.record.protocol, [](int64_t) { return true; }, targets);
  }
  return !targets.empty();
}

void check_training(const Split& split) {
  if (has_lessons(split)) return;
  throw std::runtime_error(
      "no user keeps two events, one after the other, once the rest are held out, so there is "
      "nothing to learn from; use a longer log");
}

Split split_by_time(Log& log, std::optional<int64_t> test, const Protocol& protocol, Seen& seen,
                    const Note& note) {
  const Cutoffs cutoffs = choose_cutoffs(log, test, seen.counts, note);
  number_users_by_arrival(log, cutoffs, seen.counts);
  return without_seen_targets(log.histories, split_at(log.histories, cutoffs, protocol),
                              seen.counts);
}

// By time if the log allows that. A basket is never its own input, whichever it is.
Split split_automatically(Log& log, Protocol protocol, Seen& seen, const Note& note) {
  const int64_t fewest_users = seen.counts.empty() ? 10 : 1;
  const bool dated = has_real_times(log.histories);
  protocol.by_moments = dated || !log.histories.baskets.empty();
  if (dated) {
    try {
      Split split = split_by_time(log, {}, protocol, seen, note);
      const int64_t users = std::min(count_users(split.valid), count_users(split.test));
      if (users >= fewest_users && has_lessons(split)) return split;
    } catch (const CannotCut&) {  // NOLINT(bugprone-empty-catch): the note below tells of it.
    }
    note("The log is too short to cut by time, so each user's last moments are held out.");
  }
  return split_last(log.histories, seen.counts, protocol);
}

void describe_types(const Log& log, const Protocol& protocol, const Note& note) {
  const Histories& events = log.histories;
  std::vector<int64_t> counts(log.type_names().size() + 1);
  for (const uint8_t type : events.types) ++counts[type];
  std::vector<std::string> targets;
  for (size_t type = 1; type < counts.size(); ++type) {
    if (counts[type] > 0 && ((protocol.target_types & ~protocol.return_types) >> type & 1) != 0) {
      targets.push_back(fmt::format("{} ({})", log.type_names()[type - 1], counts[type]));
    }
  }
  if (counts.size() > 2) {
    note(phrase("Types of event to predict: {}. `target` chooses among them.",
                fmt::join(targets, ", ")));
  }
  int64_t returns = 0;
  for (int64_t event = 0; event < events.size() && has_kinds(events); ++event) {
    returns += protocol.is_return(events, event) ? 1 : 0;
  }
  if (returns > 0) note(fmt::format("Returns, which are read and never predicted: {}", returns));
}

void describe(const Log& log, const Split& split, const Note& note) {
  describe_types(log, split.record.protocol, note);
  if (const auto cutoffs = split.record.cutoffs) {
    note(fmt::format("Validation starts at {}, and the test at {}.", format_time(cutoffs->valid),
                     format_time(cutoffs->test)));
  }
  note(fmt::format("Split: {} training events, {} validation targets, {} test targets",
                   split.training.items.size(), split.valid.size(), split.test.size()));
  if (const int64_t firsts = first_test_events(log.histories, split.record); firsts > 0) {
    note(fmt::format("Test events that are no targets, being their users' first: {}", firsts));
  }
  const int64_t cold = std::ranges::count_if(
      split.test, [&](Query target) { return target.cold && !is_repeat(log.histories, target); });
  if (cold > 0) {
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
  if (rule == "auto" && !dated) return {};
  if (rule == "last" && !dated) return {SplitKind::last};
  if (rule == "time" && dated != date.empty()) return {SplitKind::time, std::string(date)};
  throw UsageError(
      phrase("`split` cannot take {}; write auto, last, time, or time:2024-03-12", excerpt(text)));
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
  Protocol protocol = protocol_for(log, splitting.targets);
  if (!splitting.kind) {
    split = split_automatically(log, protocol, seen, note);
  } else if (splitting.kind == SplitKind::last) {
    split = split_last(log.histories, seen.counts, protocol);
  } else if (splitting.kind == SplitKind::time) {
    protocol.by_moments = reading.with_details;
    split = split_by_time(log, test_date(splitting, reading), protocol, seen, note);
  } else {
    protocol.by_moments = reading.with_details && is_chronological(log.histories, split.record);
    split.record.protocol = protocol;
    split = without_seen_targets(log.histories, std::move(split.record), seen.counts);
  }
  split.record.absent_events = std::move(seen.absent_events);
  check_targets(split, /*warm=*/earlier != nullptr);
  check_training(split);
  describe(log, split, note);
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
