#include "model/data/split.h"

#include <algorithm>
#include <array>

#include "engine/safetensors.h"

namespace hyperclr {
namespace {

void mark_cold_targets(const Histories& log, Split& split) {
  std::vector<bool> trained(std::ranges::max(log.items) + 1);
  for (const int32_t item : split.training.items) trained[item] = true;
  for (auto* queries : {&split.valid, &split.test}) {
    for (Query& query : *queries) query.cold = !trained[log.items[query.end]];
  }
}

// Whether holding out two events of each user would leave no target, or no step to learn from.
bool has_only_short_histories(const Histories& log) {
  int32_t pairs = 0;
  int32_t triples = 0;
  for (int32_t user = 0; user < log.users(); ++user) {
    const size_t events = log.of(user).size();
    if (events > 3) return false;
    pairs += events == 2 ? 1 : 0;
    triples += events == 3 ? 1 : 0;
  }
  return (pairs == 0 || triples == 0) && pairs + triples >= 3;
}

// The last event of every tenth user validates, and that of the next one tests.
Split split_by_users(const Histories& log, SeenCounts seen) {
  SplitRecord record{.roles = std::vector(log.items.size(), Role::training)};
  for (int32_t user = 0, turn = 0; user < log.users(); ++user) {
    const int64_t events = std::ssize(log.of(user));
    if (events < 2 || (!seen.empty() && seen[user] == events)) continue;
    if (turn < 2) record.roles[log.offsets[user + 1] - 1] = turn == 0 ? Role::valid : Role::test;
    turn = (turn + 1) % 10;
  }
  return make_split(log, std::move(record));
}

}  // namespace

Split make_split(const Histories& log, SplitRecord record) {
  Split split{.record = std::move(record)};
  const std::vector<Role>& roles = split.record.roles;
  split.training =
      log.select([&](int32_t /*user*/, int64_t event) { return roles[event] == Role::training; });
  split.valid.reserve(std::ranges::count(roles, Role::valid));
  split.test.reserve(std::ranges::count(roles, Role::test));
  for (int32_t user = 0; user < log.users(); ++user) {
    for (int64_t event = log.offsets[user] + 1; event < log.offsets[user + 1]; ++event) {
      if (roles[event] == Role::valid) split.valid.push_back({user, event});
      if (roles[event] == Role::test) split.test.push_back({user, event});
    }
  }
  if (is_chronological(log, split.record)) mark_cold_targets(log, split);
  return split;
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

Split split_last(const Histories& log, SeenCounts seen) {
  if (has_only_short_histories(log)) return split_by_users(log, seen);
  // Most users have one new event a night. They take turns, so that each part gets some.
  constexpr std::array kTurns{Role::valid, Role::test, Role::training};
  size_t turn = 0;
  SplitRecord record{.roles = std::vector(log.items.size(), Role::training)};
  for (int32_t user = 0; user < log.users(); ++user) {
    const int64_t events = std::ssize(log.of(user));
    const int64_t unseen = events - (seen.empty() ? 0 : seen[user]);
    const int64_t last = log.offsets[user + 1] - 1;
    if (events < 3 || unseen == 0) continue;
    if (unseen == 1) {
      record.roles[last] = kTurns[turn++ % kTurns.size()];
    } else {
      record.roles[last - 1] = Role::valid;
      record.roles[last] = Role::test;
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
  return record;
}

bool is_repeat(const Histories& log, Query query) {
  const auto target = log.items.begin() + query.end;
  return std::find(log.items.begin() + log.offsets[query.user], target, *target) != target;
}

}  // namespace hyperclr
