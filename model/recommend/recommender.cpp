#include "model/recommend/recommender.h"

#include <fmt/format.h>

#include "model/base/phrase.h"
#include "model/base/text.h"
#include "model/data/read/event_types.h"
#include "model/recommend/stages_pool.h"
#include "model/settings/presets.h"

namespace hyperclr {
namespace {

std::vector<std::string> without_repeats(std::vector<std::string> ids) {
  std::unordered_set<std::string> met;
  std::erase_if(ids, [&](const std::string& id) { return !met.insert(id).second; });
  return ids;
}

void check(const RecommendRequest& request, const Model& model) {
  const auto& [user, history, times, list, types, together] = request;
  if (!together.empty() && (user || !history.empty() || list.seen == SeenItems::keep)) {
    throw UsageError(
        phrase("`together` completes a basket for anyone, with other items; leave out "
               "`user`, `history` and `seen`"));
  }
  if (!types.empty() && types.size() != history.size()) {
    throw UsageError(fmt::format("the history has {} items and {} types; give one type for each",
                                 history.size(), types.size()));
  }
  if (!times.empty() && times.size() != history.size()) {
    throw UsageError(fmt::format("the history has {} items and {} times; give one time for each",
                                 history.size(), times.size()));
  }
  if (!std::ranges::is_sorted(times)) {
    throw UsageError("the times go backwards; give the history oldest first");
  }
  if (!user && !history.empty() && model.lacks_embedding(kAbsent)) {
    throw UsageError(fmt::format(
        "the model {} needs each user's own embedding, so it cannot serve a new user; name a user "
        "of the run, or train a model that needs only a history, such as hyperclr",
        model.settings.model));
  }
}

}  // namespace

AllowedIds::AllowedIds(const AllowedItems& allowed, const IdTable& known) {
  const auto unknown_among = [&](const std::vector<std::string>& ids) {
    std::unordered_set<std::string> unknown;
    for (const std::string& id : ids) {
      if (known.find(id) == kAbsent) unknown.insert(id);
    }
    return unknown;
  };
  if (allowed.candidates) candidates_ = unknown_among(*allowed.candidates);
  excluded_ = unknown_among(allowed.exclude);
}

// Gives a history the columns of the run's log. A model that learnt without times is given none.
class Recommender::HistoryBuilder {
 public:
  HistoryBuilder(const Histories& like, int32_t items) : like_(like), items_(items) {}

  struct Details {
    int64_t time = kUnknownTime;
    uint8_t type = 0;
    uint32_t basket = 0;
    float quantity = 0;
  };

  // `item` is kAbsent if the run does not know the id.
  void add(int32_t item, const std::string& id, Details details) {
    if (item == kAbsent) {
      const auto [entry, is_new] = unknown_.try_emplace(id, items_ + std::ssize(unknown_));
      if (is_new) history_.unknown_items.push_back(id);
      item = entry->second;
    }
    Events& events = history_.events;
    events.items.push_back(item);
    if (like_.timed()) events.times.push_back(details.time);
    if (!like_.types.empty()) events.types.push_back(details.type);
    if (!like_.baskets.empty()) events.baskets.push_back(details.basket);
    if (!like_.quantities.empty()) events.quantities.push_back(details.quantity);
  }

  History finish(int32_t user) && {
    history_.user = user;
    return std::move(history_);
  }

 private:
  const Histories& like_;
  int32_t items_;
  History history_;
  std::unordered_map<std::string_view, int32_t> unknown_;
};

Recommender::Recommender(Run run, OpenDevice open, const AllowedItems& allowed, const Note& note)
    : run_(std::move(run)),
      histories_(run_.log),
      items_(run_.log.item_ids),
      allowed_ids_(allowed, items_),
      allowed_(narrowed({}, allowed)),
      cosines_(run_.model.tables.at(Network::kCandidates)),
      stages_(std::make_unique<StagesPool>(run_.model, std::move(open))) {
  const auto tell_unknown = [&](const std::vector<std::string>& ids, const char* list) {
    if (const auto unknown = unknown_among(ids); !unknown.empty()) {
      note(fmt::format("The run does not know {} of the {} {}, such as {}.", unknown.size(),
                       ids.size(), list, excerpt(unknown.front())));
    }
  };
  if (allowed.candidates) tell_unknown(*allowed.candidates, "candidates");
  tell_unknown(allowed.exclude, "excluded items");
  if (allowed_ == ItemSet(items_.size(), false)) {
    note("The candidates and exclusions leave no item, so every list is empty.");
  }
}

Recommender::~Recommender() = default;

Recommender::History Recommender::history_of(const RecommendRequest& request) const {
  const std::vector<std::string>& names = run_.log.type_names();
  const std::vector<std::string>& ids =
      request.together.empty() ? request.history : request.together;
  HistoryBuilder builder(run_.log.histories, items_.size());
  for (size_t at = 0; at < ids.size(); ++at) {
    HistoryBuilder::Details details;
    if (!request.times.empty()) details.time = request.times[at];
    if (!request.types.empty() && !names.empty() && !request.types[at].empty()) {
      details.type = type_number(names, request.types[at]);
      if (details.type == 0) {
        throw UsageError(fmt::format("the run has no type {}; its types are {}",
                                     excerpt(request.types[at]), fmt::join(names, ", ")));
      }
    }
    builder.add(items_.find(ids[at]), ids[at], details);
  }
  if (!request.user) return std::move(builder).finish(kAbsent);
  History history = std::move(builder).finish(ids.empty() ? known_user(*request.user)
                                                          : histories_.find(*request.user));
  if (history.user != kAbsent) {
    const Events sent = std::exchange(history.events, histories_.events_of(history.user));
    merge_by_time(history.events, sent);
  }
  return history;
}

Answer Recommender::recommend(const RecommendRequest& request) const {
  check(request, run_.model);
  History history = history_of(request);
  Answer result;
  answer(
      1, [&](size_t) { return std::move(history); }, request.list,
      request.together.empty() ? Purpose::next : Purpose::together,
      [&](size_t, const Answer& only) { result = only; });
  result.unknown_user = request.user && histories_.find(*request.user) == kAbsent;
  return result;
}

void Recommender::recommend_users(std::span<const std::string> users, const ListOptions& list,
                                  const Take& take) const {
  std::vector<int32_t> numbers;
  for (const std::string& user : users) numbers.push_back(known_user(user));
  const auto stored = [&](size_t at) {
    return History{.user = numbers[at], .events = histories_.events_of(numbers[at])};
  };
  answer(users.size(), stored, list, Purpose::next,
         [&](size_t at, const Answer& next) { take(users[at], next); });
}

void Recommender::recommend_each(const Log& log, const ListOptions& list, const Take& take) const {
  std::vector<int32_t> numbers;
  numbers.reserve(log.item_ids.size());
  for (const std::string& id : log.item_ids) numbers.push_back(items_.find(id));
  const Protocol read = protocol_for(log, {});
  const auto logged = [&](size_t user) {
    const Histories& events = log.histories;
    HistoryBuilder builder(run_.log.histories, items_.size());
    for (int64_t at = events.offsets[user]; at < events.offsets[user + 1]; ++at) {
      const int32_t item = events.items[at];
      // A type that the run has not met is as good as unknown, unless it is a return.
      const bool is_known = events.type(at) <= run_.log.type_names().size();
      if (!is_known && read.is_return(events, at)) continue;
      builder.add(
          numbers[item], log.item_ids[item],
          {events.timed() ? events.times[at] : kUnknownTime,
           is_known ? events.type(at) : uint8_t{0}, events.basket(at), events.quantity(at)});
    }
    return std::move(builder).finish(histories_.find(log.user_ids[user]));
  };
  answer(log.histories.users(), logged, list, Purpose::next,
         [&](size_t user, const Answer& next) { take(log.user_ids[user], next); });
}

Answer Recommender::similar(const std::string& item, const ListOptions& list) const {
  Answer result = empty_answer(list);
  vectors();
  const int32_t number = items_.find(item);
  if (number == kAbsent) {
    throw UnknownId(
        fmt::format("the run has no item {}; its ids.json lists the items", excerpt(item)));
  }
  std::vector<float> cosines = cosines_.with(number);
  cosines.resize(items_.size());
  cosines[number] = kImpossible;
  const std::optional<ItemSet> allowed = narrowed(allowed_, list.stock);
  select_best(cosines, list.k, result.items, allowed ? &*allowed : nullptr);
  return result;
}

const Model::Table& Recommender::vectors() const {
  const Model& model = run_.model;
  if (model_of(model.settings).needs.steps) return model.tables.at(Network::kCandidates);
  throw UsageError(fmt::format("the model {} has no vectors to compare items by; train another",
                               model.settings.model));
}

std::vector<std::string> Recommender::unknown_among(std::span<const std::string> ids) const {
  std::vector<std::string> unknown;
  std::ranges::copy_if(ids, std::back_inserter(unknown),
                       [&](const std::string& id) { return items_.find(id) == kAbsent; });
  return without_repeats(std::move(unknown));
}

int32_t Recommender::known_user(const std::string& id) const {
  if (const int32_t user = histories_.find(id); user != kAbsent) return user;
  const char* remedy =
      run_.model.lacks_embedding(kAbsent)
          ? "its model needs each user's own embedding, so train it on a log that has this new user"
          : "for a new user, give a history";
  throw UnknownId(fmt::format("the run has no user {}; {}", excerpt(id), remedy));
}

std::optional<ItemSet> Recommender::narrowed(std::optional<ItemSet> items,
                                             const AllowedItems& allowed) const {
  if (allowed.candidates) {
    ItemSet chosen(items_.size(), false);
    for (const std::string& id : *allowed.candidates) {
      const int32_t item = items_.find(id);
      if (item != kAbsent && (!items || items->contains(item))) chosen.insert(item);
    }
    items = std::move(chosen);
  }
  for (const std::string& id : allowed.exclude) {
    if (!items) items.emplace(items_.size(), true);
    if (const int32_t item = items_.find(id); item != kAbsent) items->erase(item);
  }
  return items;
}

Answer Recommender::empty_answer(const ListOptions& list) const {
  if (list.k < 1) throw UsageError("k must be at least 1");
  if (!list.stock.candidates) return {};
  return {.unknown_candidates = unknown_among(*list.stock.candidates)};
}

const Counts* Recommender::counts_for(Purpose purpose) const {
  const Model& model = run_.model;
  if (model.counts || purpose == Purpose::next) return model.counts.get();
  std::call_once(counted_, [&] {
    counts_ = count_events(run_.as_earlier().learned_events(), model.items, model.protocol,
                           model.settings, permitted_cores());
  });
  return counts_ ? &*counts_ : nullptr;
}

void Recommender::answer(size_t count, const std::function<History(size_t)>& history_at,
                         const ListOptions& list, Purpose purpose, const TakeNumbered& take) const {
  constexpr size_t kUsersAtOnce = 1 << 14;  // so that a large log is never copied whole
  const Model& model = run_.model;
  Answer next = empty_answer(list);
  const std::optional<ItemSet> allowed = narrowed(allowed_, list.stock);
  const AllowedIds allowed_ids(list.stock, items_);
  const bool drops_seen = list.seen == SeenItems::as_trained ? bool{model.settings.filter_seen}
                                                             : list.seen == SeenItems::drop;
  for (size_t first = 0; first < count; first += kUsersAtOnce) {
    std::vector<History> batch;
    Histories joined;
    std::vector<Query> queries;
    bool has_unknown = false;
    for (size_t at = first; at < std::min(first + kUsersAtOnce, count); ++at) {
      History& history = batch.emplace_back(history_at(at));
      const Events events = std::move(history.events);
      joined.append(events, 0, events.size());
      queries.push_back({.user = joined.users(), .end = joined.size(), .known_as = history.user});
      joined.end_user();
      has_unknown |= !history.unknown_items.empty();
    }
    const auto may_repeat = [&](size_t number, int32_t item) {
      const std::string& id = batch[number].unknown_items[item - model.items];
      return list.repeat_unknown && is_printable(id) && !id.empty() && allowed_ids_.contains(id) &&
             allowed_ids.contains(id);
    };
    const auto visit = [&](const Listing& listing) {
      History& history = batch[listing.number];
      next.items.assign(listing.list.begin(), listing.list.end());
      const auto is_unknown = [&](Recommendation entry) { return entry.item >= model.items; };
      const bool personal = listing.has_input || std::ranges::any_of(next.items, is_unknown);
      next.source = personal ? Source::model : Source::popular;
      next.unknown_items = std::move(history.unknown_items);
      next.new_user =
          listing.has_input && purpose == Purpose::next && model.lacks_embedding(history.user);
      take(first + listing.number, next);
    };
    const std::vector<Case> cases = cases_of(queries);
    Stages::Call call{joined, cases, visit};
    if (allowed) call.allowed = &*allowed;
    if (has_unknown) call.is_allowed = may_repeat;
    stages_->run({.purpose = purpose,
                  .filter_seen = drops_seen || purpose == Purpose::together,
                  .length = list.k,
                  .cases = static_cast<int32_t>(cases.size()),
                  .timed = run_.log.histories.timed(),
                  .with_kinds = has_kinds(run_.log.histories)},
                 counts_for(purpose), std::move(call));
  }
}

}  // namespace hyperclr
