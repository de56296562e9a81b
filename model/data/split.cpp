#include "model/data/split.h"

#include <algorithm>
#include <array>
#include <unordered_set>

#include "engine/safetensors.h"

namespace hyperclr {
namespace {

void mark_cold_targets(const Histories& log, Split& split) {
  std::vector<bool> learned(std::ranges::max(log.items) + 1);
  for (const int32_t item : split.training.items) learned[item] = true;
  for (Query& query : split.valid) query.cold = !learned[log.items[query.target()]];
  const int64_t caught_up = catches_up(log, split.record) ? log.size() : 0;
  for (int64_t event = 0; event < caught_up; ++event) {
    if (split.record.roles[event] == Role::valid) learned[log.items[event]] = true;
  }
  for (Query& query : split.test) query.cold = !learned[log.items[query.target()]];
}

// Gives one user at a time the starts of their first step and of each later one with a target.
class Stops {
 public:
  Stops(const Histories& log, const Protocol& protocol) : log_(log), protocol_(protocol) {}

  std::span<const int64_t> of(int32_t user) {
    protocol_.find_steps(log_, log_.offsets[user], log_.offsets[user + 1], starts_);
    size_t kept = 0;
    for (size_t step = 0; step + 1 < starts_.size(); ++step) {
      bool counts = step == 0;
      for (int64_t event = starts_[step]; !counts && event < starts_[step + 1]; ++event) {
        counts = protocol_.is_target(log_, event);
      }
      if (counts) starts_[kept++] = starts_[step];
    }
    return std::span(starts_).first(kept);
  }

 private:
  const Histories& log_;
  const Protocol& protocol_;
  std::vector<int64_t> starts_;
};

// Whether holding out two steps of each user would leave no target, or no step to learn from.
bool has_only_short_histories(const Histories& log, Stops& stops) {
  int32_t pairs = 0;
  int32_t triples = 0;
  for (int32_t user = 0; user < log.users(); ++user) {
    const size_t steps = stops.of(user).size();
    if (steps > 3) return false;
    pairs += steps == 2 ? 1 : 0;
    triples += steps == 3 ? 1 : 0;
  }
  return (pairs == 0 || triples == 0) && pairs + triples >= 3;
}

}  // namespace

std::vector<Case> cases_of(std::span<const Query> targets) {
  std::vector<Case> cases;
  for (size_t first = 0, last = 0; first < targets.size(); first = last) {
    while (last < targets.size() && targets[last].user == targets[first].user &&
           targets[last].end == targets[first].end) {
      ++last;
    }
    cases.push_back(targets.subspan(first, last - first));
  }
  return cases;
}

void add_targets(const Histories& log, int32_t user, const Protocol& protocol,
                 const std::function<bool(int64_t)>& may_be_target, std::vector<Query>& targets) {
  thread_local std::vector<int64_t> starts;
  protocol.find_steps(log, log.offsets[user], log.offsets[user + 1], starts);
  for (size_t step = 1; step + 1 < starts.size(); ++step) {
    const int64_t start = starts[step];
    const bool alone = starts[step + 1] == start + 1;
    std::unordered_set<int32_t> met;
    for (int64_t event = start; event < starts[step + 1]; ++event) {
      if (!may_be_target(event) || !protocol.is_target(log, event)) continue;
      if (!alone && !met.insert(log.items[event]).second) continue;
      targets.push_back({.user = user, .end = start, .ahead = static_cast<int32_t>(event - start)});
    }
  }
}

Split make_split(const Histories& log, SplitRecord record) {
  Split split{.record = std::move(record)};
  const std::vector<Role>& roles = split.record.roles;
  split.training =
      log.select([&](int32_t /*user*/, int64_t event) { return roles[event] == Role::training; });
  for (const auto& part : {std::pair{Role::valid, &split.valid}, {Role::test, &split.test}}) {
    part.second->reserve(std::ranges::count(roles, part.first));
    const auto has_role = [&](int64_t event) { return roles[event] == part.first; };
    for (int32_t user = 0; user < log.users(); ++user) {
      const auto own = std::span(roles).subspan(log.offsets[user], log.of(user).size());
      if (std::ranges::find(own, part.first) == own.end()) continue;
      add_targets(log, user, split.record.protocol, has_role, *part.second);
    }
  }
  if (is_chronological(log, split.record)) mark_cold_targets(log, split);
  return split;
}

int64_t first_test_events(const Histories& log, const SplitRecord& record) {
  int64_t events = 0;
  std::vector<int64_t> starts;
  for (int32_t user = 0; user < log.users(); ++user) {
    if (log.of(user).empty() || record.roles[log.offsets[user]] != Role::test) continue;
    record.protocol.find_steps(log, log.offsets[user], log.offsets[user + 1], starts);
    events += starts[1] - starts[0];
  }
  return events;
}

bool is_chronological(const Histories& log, const SplitRecord& record) {
  if (record.kind != SplitKind::given || !log.timed()) return record.kind == SplitKind::time;
  int64_t newest_training = INT64_MIN;
  int64_t oldest_held_out = INT64_MAX;
  for (size_t event = 0; event < log.times.size(); ++event) {
    if (record.roles[event] == Role::training) {
      newest_training = std::max(newest_training, log.times[event]);
    } else {
      oldest_held_out = std::min(oldest_held_out, log.times[event]);
    }
  }
  return newest_training < oldest_held_out;
}

Split split_last(const Histories& log, SeenCounts seen, const Protocol& protocol) {
  Stops stops(log, protocol);
  // Where users have only one step to give, they take turns, so that each part gets some. Most have
  // one new step a night.
  const bool all_short = has_only_short_histories(log, stops);
  const size_t turns = all_short ? 10 : 3;
  size_t turn = 0;
  SplitRecord record{.roles = std::vector(log.items.size(), Role::training), .protocol = protocol};
  for (int32_t user = 0; user < log.users(); ++user) {
    const auto hold_out = [&](int64_t first, Role role) {
      std::fill(record.roles.begin() + first, record.roles.begin() + log.offsets[user + 1], role);
    };
    const auto starts = stops.of(user);
    const int64_t first_new = log.offsets[user] + (seen.empty() ? 0 : seen[user]);
    const auto unseen = starts.end() - std::ranges::lower_bound(starts, first_new);
    if (starts.size() < (all_short ? 2 : 3) || unseen == 0) continue;
    if (all_short || unseen == 1) {
      if (turn < 2) hold_out(starts.back(), turn == 0 ? Role::valid : Role::test);
      turn = (turn + 1) % turns;
    } else {
      hold_out(starts[starts.size() - 2], Role::valid);
      hold_out(starts.back(), Role::test);
    }
  }
  return make_split(log, std::move(record));
}

const char* name_of(SplitKind kind) {
  return std::array{"last", "time", "given"}.at(static_cast<size_t>(kind));
}

std::string encode_split(const SplitRecord& record) {
  std::vector<int64_t> cutoffs;
  if (record.cutoffs) cutoffs = {record.cutoffs->valid, record.cutoffs->test};
  Safetensors file;
  file.add<SplitKind>("kind", {&record.kind, 1});
  file.add<int64_t>("cutoffs", cutoffs);
  file.add<Role>("roles", record.roles);
  file.add<int64_t>("forgotten", record.absent_events);
  // Left out where it says nothing, so that the splits of earlier formats keep their checksums.
  const auto& [by_moments, target_types, return_types] = record.protocol;
  const std::array protocol{int64_t{by_moments}, static_cast<int64_t>(target_types),
                            static_cast<int64_t>(return_types)};
  if (record.protocol != Protocol{}) file.add<int64_t>("protocol", protocol);
  return file.file();
}

SplitRecord decode_split(std::string_view bytes) {
  const Safetensors file(bytes);
  SplitRecord record{.kind = file.get<SplitKind>("kind").at(0),
                     .roles = file.get<Role>("roles"),
                     .absent_events = file.get<int64_t>("forgotten")};
  if (const auto cutoffs = file.get<int64_t>("cutoffs"); !cutoffs.empty()) {
    record.cutoffs = {cutoffs.at(0), cutoffs.at(1)};
  }
  if (file.arrays().contains("protocol")) {
    const auto words = file.get<int64_t>("protocol");
    record.protocol = {words.at(0) != 0, static_cast<uint64_t>(words.at(1)),
                       static_cast<uint64_t>(words.at(2))};
  }
  return record;
}

bool is_repeat(const Histories& log, Query query) {
  const auto end = log.items.begin() + query.end;
  const auto first = log.items.begin() + log.offsets[query.user];
  return std::find(first, end, log.items[query.target()]) != end;
}

}  // namespace hyperclr
