#include "model/data/given_split.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "model/base/phrase.h"
#include "model/base/text.h"
#include "model/data/copies.h"
#include "model/data/ids.h"
#include "model/data/matching.h"
#include "model/data/read/filters.h"
#include "model/data/read/overlap.h"

namespace hyperclr {
namespace {

std::string option_for(Role role) {
  return role == Role::valid ? phrase("`valid`") : phrase("`test`");
}

// The share of events that have the item and time of another of the same user.
double duplicate_share(const Histories& log) {
  int64_t duplicates = 0;
  std::vector<std::pair<int64_t, int32_t>> sorted;
  for (int32_t user = 0; user < log.users(); ++user) {
    const UserEvents events = events_of(log, user);
    sorted.clear();
    for (size_t e = 0; e < events.size(); ++e) sorted.emplace_back(events.time(e), events.items[e]);
    std::ranges::sort(sorted);
    duplicates += std::ssize(std::ranges::unique(sorted));
  }
  return static_cast<double>(duplicates) / static_cast<double>(log.items.size());
}

struct History : Events {
  std::vector<Role> roles;
  int32_t branches = 0;  // further histories under this user's id

  void add(UserEvents from, size_t place, Role role) {
    add_event(*this, from, place);
    roles.push_back(role);
  }
};

class PartJoiner {
 public:
  explicit PartJoiner(const Parts& parts)
      : training_(parts.train.histories), duplicate_share_(duplicate_share(training_)) {
    for (const Log* part : {&parts.train, &parts.valid, &parts.test}) {
      for (const std::string& id : part->user_ids) ids_.number(id);
    }
    histories_.resize(ids_.size());
    for (int32_t user = 0; user < training_.users(); ++user) {
      const UserEvents events = events_of(training_, user);
      for (size_t e = 0; e < events.size(); ++e) histories_[user].add(events, e, Role::training);
    }
  }

  // Returns how many of its events or rows an earlier part already holds.
  int64_t add(const Log& part, Role role) {
    return part.whole_histories ? add_rows(part, role) : add_events(part, role);
  }

  // The parts that were added so far. The users of the others have no event yet.
  void fill(Log& log) const {
    log.user_ids = IdTable(ids_).release();
    log.histories = {};
    for (const History& history : histories_) add_user(log.histories, events_of(history));
  }

  std::vector<Role> roles() const {
    std::vector<Role> all;
    for (const History& history : histories_) {
      all.insert(all.end(), history.roles.begin(), history.roles.end());
    }
    return all;
  }

 private:
  History& history_of(const Log& part, int32_t user) {
    return histories_[ids_.number(part.user_ids[user])];
  }

  // With times, a shared row is a second purchase only if training has about as many such twins.
  bool overlaps_by_time(const Log& part) {
    int64_t shared = 0;
    for (int32_t user = 0; user < part.histories.users(); ++user) {
      shared += overlap_of(events_of(history_of(part, user)), events_of(part.histories, user)).size;
    }
    const auto events = static_cast<double>(part.histories.items.size());
    const double chance = duplicate_share_ == 0 ? 0 : 3 * duplicate_share_ * events + 5;
    return static_cast<double>(shared) > std::min(chance, events - 1);
  }

  // Without times, a repeat is an event of its own, unless nearly all users' lists restate their
  // history or its end.
  bool overlaps_by_order(const Log& part) {
    int64_t known = 0;
    int64_t restating = 0;
    for (int32_t user = 0; user < part.histories.users(); ++user) {
      const int32_t number = ids_.number(part.user_ids[user]);
      const std::span<const int32_t> history = histories_[number].items;
      if (history.empty()) continue;
      const auto trained = number < training_.users() ? training_.of(number) : history;
      const auto list = part.histories.of(user);
      ++known;
      restating +=
          starts_with(list, trained) || ends_with(trained, list) || ends_with(history, list);
    }
    return 10 * restating > 9 * known;
  }

  int64_t add_events(const Log& part, Role role) {
    const bool timed = !part.histories.times.empty();
    const bool overlaps = timed ? overlaps_by_time(part) : overlaps_by_order(part);
    int64_t shared = 0;
    for (int32_t user = 0; user < part.histories.users(); ++user) {
      History& history = history_of(part, user);
      const UserEvents events = events_of(part.histories, user);
      const Overlap overlap = overlap_of(overlaps ? events_of(history) : UserEvents{}, events);
      shared += overlap.size;
      for (size_t e = 0; e < events.size(); ++e) {
        if (overlap.later[e]) continue;
        if (!history.times.empty() && events.times[e] < history.times.back()) {
          throw std::runtime_error(phrase(
              "{} has an event of user {} that is older than one in an earlier part, so the model "
              "would see the future; split each history by time, or give `columns` time=none",
              option_for(role), excerpt(part.user_ids[user])));
        }
        history.add(events, e, role);
      }
    }
    return shared;
  }

  // A row goes on with its user's history if its list ends that history. Otherwise it is a history
  // of its own. Shorter rows come first, whatever their order in the file.
  int64_t add_rows(const Log& part, Role role) {
    std::vector<int32_t> rows(part.histories.users());
    std::iota(rows.begin(), rows.end(), 0);
    std::ranges::sort(rows, {},
                      [&](int32_t row) { return std::pair(part.histories.of(row).size(), row); });
    int64_t shared = 0;
    for (const int32_t row : rows) {
      const UserEvents events = events_of(part.histories, row);
      const auto list = events.items.first(events.size() - 1);
      History* history = &history_of(part, row);
      if (list.empty() || !ends_with(history->items, list)) {
        if (!list.empty() && !std::ranges::search(history->items, events.items).empty()) {
          ++shared;
          continue;
        }
        if (!history->items.empty()) history = &branch(part.user_ids[row]);
        for (size_t e = 0; e < list.size(); ++e) history->add(events, e, Role::input);
      }
      history->add(events, list.size(), role);
    }
    return shared;
  }

  // A new user named ID#2, ID#3 and so on.
  History& branch(const std::string& id) {
    int32_t& branches = histories_[ids_.number(id)].branches;
    while (ids_.size() == std::ssize(histories_)) {
      ids_.number(fmt::format("{}#{}", id, ++branches + 1));
    }
    return histories_.emplace_back();
  }

  const Histories& training_;
  double duplicate_share_;
  IdTable ids_;
  std::vector<History> histories_;
};

void settle_times(Parts& parts) {
  const auto all = {&parts.train, &parts.valid, &parts.test};
  if (parts.valid.whole_histories || parts.test.whole_histories) {
    for (Log* part : all) part->histories.times.clear();
  }
  const auto timed = [](const Log* part) { return !part->histories.times.empty(); };
  if (std::ranges::any_of(all, timed) && !std::ranges::all_of(all, timed)) {
    throw std::runtime_error(phrase(
        "some parts of the split have times and some do not; add the column, or give `columns` "
        "time=none"));
  }
}

}  // namespace

Dataset join_parts(Parts parts, const Note& note) {
  settle_times(parts);
  const NamedLog train{parts.train, "the training part"};
  const NamedLog valid{parts.valid, phrase("`valid`")};
  const NamedLog test{parts.test, phrase("`test`")};
  refuse_copies(train, valid);
  refuse_copies(train, test);
  PartJoiner joiner(parts);
  for (const Role role : {Role::valid, Role::test}) {
    const Log& part = role == Role::valid ? parts.valid : parts.test;
    if (role == Role::test) {
      Log earlier{.item_ids = part.item_ids};
      joiner.fill(earlier);
      refuse_copies({earlier, "an earlier part"}, test);
    }
    if (const int64_t shared = joiner.add(part, role); shared > 0) {
      note(fmt::format("Left out {} of the events in {}, since an earlier part holds them too.",
                       shared, option_for(role)));
    }
  }
  joiner.fill(parts.train);
  Split split =
      make_split(parts.train.histories, {.kind = SplitKind::given, .roles = joiner.roles()});
  return {std::move(parts.train), std::move(split)};
}

Dataset continue_parts(const Log& earlier, const Dataset& given, const Note& note) {
  Log log = join_logs(earlier, given.log, note);
  Filters filters = log.reading.filters;
  filters.dedupe = false;
  filters.min_count = 1;
  apply_filters(log, filters, note);
  const Histories parts =
      renumbered(given.log.histories, places_in(log.item_ids, given.log.item_ids));
  const std::vector<int32_t> given_users = places_in(given.log.user_ids, log.user_ids);

  SplitRecord record{.kind = SplitKind::given};
  for (int32_t user = 0; user < log.histories.users(); ++user) {
    const int32_t own = given_users[user];
    int64_t next = own == kAbsent ? 0 : parts.offsets[own];
    bool held_out = false;  // from then on, to train would be to see the user's future
    const Overlap overlap = overlap_of(events_of(log.histories, user), events_of(parts, own));
    for (const bool is_given : overlap.earlier) {
      const Role added = held_out ? Role::input : Role::training;
      record.roles.push_back(is_given ? given.split.record.roles[next++] : added);
      held_out = record.roles.back() != Role::training;
    }
  }
  Split split = make_split(log.histories, std::move(record));
  return {std::move(log), std::move(split)};
}

}  // namespace hyperclr
