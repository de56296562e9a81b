// The views are checked for what they must be, not against the draws that made them.
#include <algorithm>
#include <cmath>
#include <map>

#include "tests/ops/inputs.h"
#include "tests/ops/table.h"

namespace hyperclr::op_tests {
namespace {

// A view of each of `users` windows, which all hold 0, 1, 2, ...
Lists draw_views(Trial& t, int users, int length, Augmentation shares, uint32_t site = 0) {
  const Packed packed(t, Integers(users, length));
  std::vector<Window> windows(users);
  for (int user = 0; user < users; ++user) windows[user] = {user, 0, 0, length, length + 1};
  const auto items = t.blank<int>(packed.tokens), last_tokens = t.blank<int>(users);
  t.run(Augment{packed.packing.windows, upload_windows(t, windows), packed.packing.offsets,
                t.list(packed.positions), t.one(kStep), site, shares, items, last_tokens});

  const Integers all = t.read<int>(items), last = t.read<int>(last_tokens);
  Lists views;
  for (int user = 0; user < users; ++user) {
    const int begin = user * length, end = begin + length;
    Trial::require(begin <= last[user] && last[user] < end, "a view ends inside its window");
    views.emplace_back(all.begin() + begin, all.begin() + last[user] + 1);
    Trial::require(std::all_of(all.begin() + last[user] + 1, all.begin() + end,
                               [](int item) { return item == Augment::kMasked; }),
                   "masked tokens follow a crop");
  }
  return views;
}

// Every view that the paper allows of 0 1 2 3 at these shares comes up as often as it should.
void every_view(Trial& t) {
  constexpr int kUsers = 3600;
  constexpr int kNone = Augment::kMasked;
  std::map<Integers, double> chances;
  for (int first = 0; first < 3; ++first) chances[{first, first + 1}] += 1. / 3 / 3;
  for (int first = 0; first < 4; ++first) {
    for (int second = first + 1; second < 4; ++second) {
      Integers masked = counting(4);
      masked[first] = masked[second] = kNone;
      chances[masked] += 1. / 3 / 6;
    }
  }
  for (int first = 0; first < 2; ++first) {
    Integers order = counting(4);
    for (int turn = 0; turn < 6; ++turn) {
      std::next_permutation(order.begin() + first, order.begin() + first + 3);
      chances[order] += 1. / 3 / 12;
    }
  }

  const Lists views = draw_views(t, kUsers, 4, {.crop = 0.7F, .mask = 0.5F, .reorder = 0.8F});
  for (const Integers& view : views) Trial::require(chances.contains(view), "a view is allowed");
  for (const auto& [view, chance] : chances) {
    const double wanted = chance * kUsers;
    const auto found = static_cast<double>(std::ranges::count(views, view));
    Trial::require(std::abs(found - wanted) < 4 * std::sqrt(wanted), "a view has its chance");
  }
}

void one_event(Trial& t) {
  t.expect(flatten(draw_views(t, 30, 1, {0.6F, 0.9F, 0.6F})), Integers(30, 0));
}

void whole_shares(Trial& t) {
  for (Integers view : draw_views(t, 30, 9, {1, 1, 1})) {
    std::ranges::sort(view);
    Trial::require(view == counting(9) || view == Integers(9, Augment::kMasked),
                   "a view has all of the events or none");
  }
}

void sites(Trial& t) {
  constexpr Augmentation kShares{0.5F, 0.5F, 0.5F};
  const Lists views = draw_views(t, 5, 40, kShares);
  Trial::require(views == draw_views(t, 5, 40, kShares), "a site repeats its views");
  Trial::require(views != draw_views(t, 5, 40, kShares, 1), "another site draws others");
}

}  // namespace

Cases augment_cases() {
  return {
      {"augment/every_view", every_view},
      {"augment/one_event", one_event},
      {"augment/whole_shares", whole_shares},
      {"augment/sites", sites},
  };
}

}  // namespace hyperclr::op_tests
