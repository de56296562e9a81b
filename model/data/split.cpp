#include "model/data/split.h"

#include <algorithm>
#include <array>

#include "engine/safetensors.h"

namespace hyperclr {

Split make_split(const Histories& log, SplitRecord record) {
  Split split{.record = std::move(record)};
  Histories& training = split.training;
  for (int32_t user = 0; user < log.users(); ++user) {
    const auto first = static_cast<int32_t>(log.offsets[user]);
    for (int32_t event = first; event < log.offsets[user + 1]; ++event) {
      const Role role = split.record.roles[event];
      if (role == Role::training) {
        training.items.push_back(log.items[event]);
        if (!log.times.empty()) training.times.push_back(log.times[event]);
      } else if (role != Role::input && event > first) {
        (role == Role::valid ? split.valid : split.test).push_back({user, event});
      }
    }
    training.offsets.push_back(std::ssize(training.items));
  }
  return split;
}

Split split_last(const Histories& log) {
  SplitRecord record{.roles = std::vector(log.items.size(), Role::training)};
  for (int32_t user = 0; user < log.users(); ++user) {
    if (log.of(user).size() < 3) continue;
    record.roles[log.offsets[user + 1] - 2] = Role::valid;
    record.roles[log.offsets[user + 1] - 1] = Role::test;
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
  file.add<int64_t>("forgotten", record.forgotten);
  return file.file();
}

SplitRecord decode_split(std::string_view bytes) {
  const Safetensors file(bytes);
  SplitRecord record{.kind = file.get<SplitKind>("kind").at(0),
                     .roles = file.get<Role>("roles"),
                     .forgotten = file.get<int64_t>("forgotten")};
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
