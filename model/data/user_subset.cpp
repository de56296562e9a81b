#include "model/data/user_subset.h"

#include <fmt/format.h>

#include <algorithm>

#include "kernels/common/random.h"

namespace hyperclr {
namespace {

std::vector<int32_t> users_of(std::span<const Query> targets) {
  std::vector<int32_t> users;
  for (const Query& target : targets) {
    if (users.empty() || users.back() != target.user) users.push_back(target.user);
  }
  return users;
}

}  // namespace

int64_t count_users(std::span<const Query> targets) { return std::ssize(users_of(targets)); }

UserSubset subset_of_users(const Log& log, std::span<const Query> targets, int32_t most) {
  std::vector<std::pair<uint64_t, int32_t>> lots;
  for (const int32_t user : users_of(targets)) {
    const Random draws = Random(0, Draw::scored_users).with_text(log.user_ids[user]);
    lots.emplace_back(uint64_t{draws.bits(0)} << 32 | draws.bits(1), user);
  }
  UserSubset subset{.users = std::min<int64_t>(most, std::ssize(lots)),
                    .of_users = std::ssize(lots)};
  std::ranges::nth_element(lots, lots.begin() + subset.users);
  std::vector<bool> chosen(log.user_ids.size());
  for (const auto& [lot, user] : std::span(lots).first(subset.users)) chosen[user] = true;
  std::ranges::copy_if(targets, std::back_inserter(subset.targets),
                       [&](const Query& target) { return chosen[target.user]; });
  return subset;
}

std::string describe(const UserSubset& subset) {
  return fmt::format("a seeded sample of {} of the {} users", subset.users, subset.of_users);
}

}  // namespace hyperclr
