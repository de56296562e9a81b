#include "model/data/user_subset.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "kernels/common/random.h"
#include "model/base/text.h"

namespace hyperclr {
namespace {

std::vector<int32_t> users_of(std::span<const Query> targets) {
  std::vector<int32_t> users;
  for (const Query& target : targets) {
    if (users.empty() || users.back() != target.user) users.push_back(target.user);
  }
  return users;
}

void thin_out(const Log& log, UserSubset& subset, int64_t most_moments) {
  const std::vector<Case> cases = cases_of(subset.targets);
  if (std::ssize(cases) <= most_moments) return;
  std::vector<std::span<const Case>> users;
  for (auto first = cases.begin(); first != cases.end(); first += std::ssize(users.back())) {
    const auto is_other = [&](Case next) { return next[0].user != (*first)[0].user; };
    users.emplace_back(first, std::find_if(first, cases.end(), is_other));
  }
  const auto fits = [&](int64_t each) {
    int64_t total = 0;
    for (const auto own : users) total += std::min(each, std::ssize(own));
    return total <= most_moments;
  };
  const auto tried = std::views::iota(int64_t{2}, std::ssize(cases) + 2);
  const int64_t each = *std::ranges::partition_point(tried, fits) - 1;
  std::vector<Query> kept;
  for (const auto own : users) {
    const Random draws = Random(0, Draw::scored_users).with_text(log.user_ids[own[0][0].user]);
    int64_t wanted = each;
    for (uint32_t at = 0; at < own.size(); ++at) {  // selection sampling
      if (draws.with(1).below(own.size() - at, at) >= wanted) continue;
      kept.insert(kept.end(), own[at].begin(), own[at].end());
      --wanted;
    }
  }
  if (kept.size() < subset.targets.size()) subset.moments_each = each;
  subset.targets = std::move(kept);
}

}  // namespace

int64_t count_users(std::span<const Query> targets) { return std::ssize(users_of(targets)); }

UserSubset subset_of_users(const Log& log, std::span<const Query> targets, int32_t most,
                           int32_t most_moments) {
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
  thin_out(log, subset, most_moments);
  return subset;
}

std::string describe(const UserSubset& subset) {
  const std::string users = fmt::format("{} of the {} users", subset.users, subset.of_users);
  if (subset.moments_each == 0) return "a seeded sample of " + users;
  return fmt::format("a seeded sample of up to {} each from {}",
                     counted(subset.moments_each, "moment"), users);
}

}  // namespace hyperclr
