#include "model/recommend/recommender.h"

#include <fmt/core.h>

#include <unordered_set>

#include "model/base/text.h"
#include "model/recommend/scorer_pool.h"
#include "model/settings/presets.h"

namespace hyperclr {
namespace {

std::vector<float> shares_of_events(const Log& log) {
  std::vector<int32_t> counts(log.item_ids.size());
  for (const int32_t item : log.histories.items) ++counts[item];
  std::vector<float> shares(counts.size());
  const auto events = static_cast<double>(log.histories.size());
  std::ranges::transform(counts, shares.begin(),
                         [&](int32_t count) { return static_cast<float>(count / events); });
  return shares;
}

int64_t time_at(const std::vector<int64_t>& times, size_t event) {
  return times.empty() ? kUnknownTime : times[event];
}

std::vector<std::string> without_repeats(std::vector<std::string> ids) {
  std::unordered_set<std::string> met;
  std::erase_if(ids, [&](const std::string& id) { return !met.insert(id).second; });
  return ids;
}

void check(const RecommendRequest& request, const Model& model) {
  const auto& [user, history, times, list] = request;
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

Recommender::Recommender(Run run, OpenDevice open, const AllowedItems& allowed, const Note& note)
    : run_(std::move(run)),
      histories_(run_.log),
      items_(run_.log.item_ids),
      allowed_(narrowed(std::vector(items_.size(), true), allowed)),
      popularity_(shares_of_events(run_.log)),
      cosines_(run_.model.tables.at(Network::kCandidates)),
      scorers_(std::make_unique<ScorerPool>(run_.model, std::move(open))) {
  const auto tell_unknown = [&](const std::vector<std::string>& ids, const char* list) {
    if (const auto unknown = unknown_among(ids); !unknown.empty()) {
      note(fmt::format("The run does not know {} of the {} {}, such as {}.", unknown.size(),
                       ids.size(), list, excerpt(unknown.front())));
    }
  };
  if (allowed.candidates) tell_unknown(*allowed.candidates, "candidates");
  tell_unknown(allowed.exclude, "excluded items");
  if (std::ranges::count(allowed_, true) == 0) {
    note("The candidates and exclusions leave no item, so every list is empty.");
  }
}

Recommender::~Recommender() = default;

Answer Recommender::recommend(const RecommendRequest& request) const {
  check(request, run_.model);
  History history;
  for (size_t at = 0; const std::string& id : request.history) {
    add_event(history, items_.find(id), id, time_at(request.times, at++));
  }
  if (request.user) {
    history.user =
        request.history.empty() ? known_user(*request.user) : histories_.find(*request.user);
  }
  if (history.user != kAbsent) {
    const Events sent = std::exchange(history.events, histories_.events_of(history.user));
    merge_by_time(history.events, sent);
  }
  Answer result;
  answer(
      1, [&](size_t) { return history; }, request.list,
      [&](size_t, const Answer& only) { result = only; });
  result.unknown_user = request.user && history.user == kAbsent;
  return result;
}

void Recommender::recommend_users(std::span<const std::string> users, const ListOptions& list,
                                  const Take& take) const {
  std::vector<int32_t> numbers;
  for (const std::string& user : users) numbers.push_back(known_user(user));
  const auto stored = [&](size_t at) {
    return History{.user = numbers[at], .events = histories_.events_of(numbers[at])};
  };
  answer(users.size(), stored, list, [&](size_t at, const Answer& next) { take(users[at], next); });
}

void Recommender::recommend_each(const Log& log, const ListOptions& list, const Take& take) const {
  std::vector<int32_t> numbers;
  numbers.reserve(log.item_ids.size());
  for (const std::string& id : log.item_ids) numbers.push_back(items_.find(id));
  const auto logged = [&](size_t user) {
    const Histories& events = log.histories;
    History history{.user = histories_.find(log.user_ids[user])};
    for (int64_t at = events.offsets[user]; at < events.offsets[user + 1]; ++at) {
      const int32_t item = events.items[at];
      add_event(history, numbers[item], log.item_ids[item], time_at(events.times, at));
    }
    return history;
  };
  answer(log.histories.users(), logged, list,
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
  select_best(cosines, list.k, result.items, narrowed(allowed_, list.stock));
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

// A model that learnt without times is given none.
void Recommender::add_event(History& history, int32_t item, const std::string& id,
                            int64_t time) const {
  if (item == kAbsent) return history.unknown_items.push_back(id);
  history.events.items.push_back(item);
  if (run_.log.histories.timed()) history.events.times.push_back(time);
}

std::vector<bool> Recommender::narrowed(std::vector<bool> mask, const AllowedItems& allowed) const {
  if (allowed.candidates) {
    std::vector<bool> chosen(mask.size());
    for (const std::string& id : *allowed.candidates) {
      if (const int32_t item = items_.find(id); item != kAbsent) chosen[item] = mask[item];
    }
    mask = std::move(chosen);
  }
  for (const std::string& id : allowed.exclude) {
    if (const int32_t item = items_.find(id); item != kAbsent) mask[item] = false;
  }
  return mask;
}

Answer Recommender::empty_answer(const ListOptions& list) const {
  if (list.k < 1) throw UsageError("k must be at least 1");
  if (!list.stock.candidates) return {};
  return {.unknown_candidates = unknown_among(*list.stock.candidates)};
}

void Recommender::answer(size_t count, const std::function<History(size_t)>& history_at,
                         const ListOptions& list,
                         const std::function<void(size_t, const Answer&)>& take) const {
  constexpr size_t kUsersAtOnce = 1 << 14;  // so that a large log is never copied whole
  Answer next = empty_answer(list);
  const std::vector<bool> allowed = narrowed(allowed_, list.stock);
  const bool filter_seen = list.seen == SeenItems::as_trained
                               ? bool{run_.model.settings.filter_seen}
                               : list.seen == SeenItems::drop;
  for (size_t first = 0; first < count; first += kUsersAtOnce) {
    std::vector<History> batch;
    Histories joined;
    std::vector<Query> queries;
    for (size_t at = first; at < std::min(first + kUsersAtOnce, count); ++at) {
      History& history = batch.emplace_back(history_at(at));
      const Events events = std::move(history.events);
      joined.append(events, 0, events.size());
      if (events.size() > 0) {
        queries.push_back({.user = joined.users(), .end = joined.size(), .known_as = history.user});
      }
      joined.end_user();
    }

    int32_t answered = 0;
    const auto answer_next = [&](Source source, std::span<const float> scores) {
      History& history = batch[answered];
      next.source = source;
      next.unknown_items = without_repeats(std::move(history.unknown_items));
      next.new_user = source == Source::model && run_.model.lacks_embedding(history.user);
      select_best(scores, list.k, next.items, allowed);
      take(first + answered++, next);
    };
    scorers_->score(joined, queries, filter_seen, [&](size_t query, auto scores) {
      while (answered < queries[query].user) answer_next(Source::popular, popularity_);
      answer_next(Source::model, scores);
    });
    while (answered < joined.users()) answer_next(Source::popular, popularity_);
  }
}

}  // namespace hyperclr
