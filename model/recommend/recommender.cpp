#include "model/recommend/recommender.h"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <numeric>
#include <unordered_set>

#include "include/hyperclr/errors.h"
#include "model/base/text.h"
#include "model/recommend/scorer_pool.h"

namespace hyperclr {
namespace {

std::unordered_map<std::string_view, int32_t> numbers_of(const std::vector<std::string>& ids) {
  std::unordered_map<std::string_view, int32_t> numbers(ids.size());
  for (int32_t number = 0; number < std::ssize(ids); ++number) numbers.emplace(ids[number], number);
  return numbers;
}

int32_t number_in(const std::unordered_map<std::string_view, int32_t>& numbers,
                  std::string_view id) {
  const auto found = numbers.find(id);
  return found == numbers.end() ? kAbsent : found->second;
}

std::vector<float> shares_of_events(const Log& log) {
  std::vector<int32_t> counts(log.item_ids.size());
  for (const int32_t item : log.histories.items) ++counts[item];
  std::vector<float> shares(counts.size());
  const auto events = static_cast<double>(log.histories.items.size());
  std::ranges::transform(counts, shares.begin(),
                         [&](int32_t count) { return static_cast<float>(count / events); });
  return shares;
}

int64_t time_at(const std::vector<int64_t>& times, size_t event) {
  return times.empty() ? kUnknownTime : times[event];
}

void drop_repeats(std::vector<std::string>& ids) {
  std::unordered_set<std::string> met;
  std::erase_if(ids, [&](const std::string& id) { return !met.insert(id).second; });
}

// Separate sums let the compiler use SIMD. A table's width is a multiple of their number.
float dot(const float* a, const float* b, int32_t width) {
  std::array<float, 8> sums{};
  for (size_t i = 0; i < static_cast<size_t>(width); i += sums.size()) {
    for (size_t lane = 0; lane < sums.size(); ++lane) sums[lane] += a[i + lane] * b[i + lane];
  }
  return std::reduce(sums.begin(), sums.end());
}

std::vector<float> inverse_lengths(const Model::Table& vectors) {
  std::vector<float> inverses(vectors.rows());
  for (size_t row = 0; row < inverses.size(); ++row) {
    const float* vector = &vectors.values[row * vectors.width];
    const float length = std::sqrt(dot(vector, vector, vectors.width));
    inverses[row] = length > 0 ? 1 / length : 0;
  }
  return inverses;
}

void check(const ListOptions& list) {
  if (list.k < 1) throw UsageError("k must be at least 1");
}

}  // namespace

Recommender::Recommender(Run run, OpenDevice open, const Stock& stock, const Note& note)
    : log_(std::move(run.log)),
      titles_(std::move(run.titles)),
      users_(numbers_of(log_.user_ids)),
      items_(numbers_of(log_.item_ids)),
      in_stock_(narrowed(std::vector(log_.item_ids.size(), true), stock)),
      popularity_(shares_of_events(log_)),
      filter_seen_(run.model.settings.filter_seen),
      scorers_(std::make_unique<ScorerPool>(std::move(run.model), std::move(open))),
      model_(scorers_->model()),
      vectors_(model_.tables.at(Network::kCandidates)),
      inverse_lengths_(inverse_lengths(vectors_)) {
  const auto tell_unknown = [&](const std::vector<std::string>& ids, const char* list) {
    const auto is_unknown = [&](const std::string& id) { return !items_.contains(id); };
    if (const auto first = std::ranges::find_if(ids, is_unknown); first != ids.end()) {
      note(fmt::format("The run does not know {} of the {} {}, such as {}.",
                       std::ranges::count_if(ids, is_unknown), ids.size(), list, excerpt(*first)));
    }
  };
  if (stock.candidates) tell_unknown(*stock.candidates, "candidates");
  tell_unknown(stock.exclude, "excluded items");
  if (std::ranges::count(in_stock_, true) == 0) {
    note("The candidates and exclusions leave no item, so every list is empty.");
  }
}

Recommender::~Recommender() = default;

int32_t Recommender::user_number(const std::string& user) const {
  if (const int32_t number = number_in(users_, user); number != kAbsent) return number;
  const char* remedy =
      model_.lacks_embedding(kAbsent)
          ? "its model needs each user's own embedding, so train it on a log that has this new user"
          : "for a new user, give a history alone";
  throw UnknownId(fmt::format("the run has no user {}; {}", excerpt(user), remedy));
}

const Model::Table& Recommender::vectors() const {
  if (model_of(model_.settings).needs.steps) return vectors_;
  throw UsageError(fmt::format("the model {} has no vectors to compare items by; train another",
                               model_.settings.model));
}

Answer Recommender::recommend(const RecommendRequest& request) const {
  const auto& [user, history, times, list] = request;
  if (!times.empty() && times.size() != history.size()) {
    throw UsageError(fmt::format("the history has {} items and {} times; give one time for each",
                                 history.size(), times.size()));
  }
  if (!std::ranges::is_sorted(times)) {
    throw UsageError("the times go backwards; give the history oldest first");
  }
  if (!user && !history.empty() && model_.lacks_embedding(kAbsent)) {
    throw UsageError(fmt::format(
        "the model {} needs each user's own embedding, so it cannot serve a new user; name a user "
        "of the run, or train a model that needs only a history, such as hyperclr",
        model_.settings.model));
  }
  const int32_t number = user ? user_number(*user) : kAbsent;
  Known known;
  known.users.push_back(number);
  known.unknown_items.emplace_back();  // in braces, a throw makes GCC 12 free `histories` twice
  if (user) {
    const Histories& stored = log_.histories;
    for (auto at = stored.offsets[number]; at < stored.offsets[number + 1]; ++at) {
      add_event(known, stored.items[at], time_at(stored.times, at));
    }
  }
  for (size_t at = 0; at < history.size(); ++at) {
    const int32_t item = number_in(items_, history[at]);
    if (item == kAbsent) known.unknown_items.back().push_back(history[at]);
    add_event(known, item, time_at(times, at));
  }
  known.histories.offsets.push_back(std::ssize(known.histories.items));
  Answer result;
  answer(std::move(known), list, [&](int32_t, Answer& only) { result = std::move(only); });
  return result;
}

void Recommender::recommend_each(const Log& log, const ListOptions& list, const Take& take) const {
  constexpr int32_t kUsersAtOnce = 1 << 14;  // so that a large log is never copied whole
  std::vector<int32_t> numbers(log.item_ids.size());
  std::ranges::transform(log.item_ids, numbers.begin(),
                         [&](const std::string& id) { return number_in(items_, id); });
  const Histories& histories = log.histories;
  for (int32_t first = 0; first < log.histories.users(); first += kUsersAtOnce) {
    Known known;
    for (int32_t user = first; user < std::min(first + kUsersAtOnce, log.histories.users());
         ++user) {
      known.users.push_back(number_in(users_, log.user_ids[user]));
      auto& unknown = known.unknown_items.emplace_back();
      for (int64_t at = histories.offsets[user]; at < histories.offsets[user + 1]; ++at) {
        if (numbers[histories.items[at]] == kAbsent)
          unknown.push_back(log.item_ids[histories.items[at]]);
        add_event(known, numbers[histories.items[at]], time_at(histories.times, at));
      }
      known.histories.offsets.push_back(std::ssize(known.histories.items));
    }
    answer(std::move(known), list,
           [&](int32_t history, Answer& next) { take(log.user_ids[first + history], next); });
  }
}

Answer Recommender::similar(const std::string& item, const ListOptions& list) const {
  check(list);
  const size_t width = vectors().width;
  const int32_t number = number_in(items_, item);
  if (number == kAbsent) {
    throw UnknownId(
        fmt::format("the run has no item {}; its ids.json lists the items", excerpt(item)));
  }
  const float* own = &vectors_.values[number * width];
  std::vector<float> cosines(log_.item_ids.size());
  for (size_t other = 0; other < cosines.size(); ++other) {
    cosines[other] = dot(own, &vectors_.values[other * width], vectors_.width) *
                     inverse_lengths_[number] * inverse_lengths_[other];
  }
  cosines[number] = kImpossible;
  Answer result;
  select_best(cosines, list.k, result.items, narrowed(in_stock_, list.stock));
  return result;
}

void Recommender::warm_up() const {
  Known known;
  known.users.push_back(kAbsent);
  known.unknown_items.emplace_back();
  add_event(known, 0, kUnknownTime);
  known.histories.offsets.push_back(1);
  answer(std::move(known), {}, [](int32_t, Answer&) {});
}

std::vector<bool> Recommender::narrowed(std::vector<bool> allowed, const Stock& stock) const {
  if (stock.candidates) {
    std::vector<bool> chosen(allowed.size());
    for (const std::string& id : *stock.candidates) {
      if (const int32_t item = number_in(items_, id); item != kAbsent) chosen[item] = allowed[item];
    }
    allowed = std::move(chosen);
  }
  for (const std::string& id : stock.exclude) {
    if (const int32_t item = number_in(items_, id); item != kAbsent) allowed[item] = false;
  }
  return allowed;
}

// A model that learnt without times has never met a wait, so it is given none.
void Recommender::add_event(Known& known, int32_t item, int64_t time) const {
  if (item == kAbsent) return;
  known.histories.items.push_back(item);
  if (!log_.histories.times.empty()) known.histories.times.push_back(time);
}

void Recommender::answer(Known known, const ListOptions& list,
                         const std::function<void(int32_t, Answer&)>& take) const {
  check(list);
  const Histories& histories = known.histories;
  const std::vector<bool> allowed = narrowed(in_stock_, list.stock);
  int32_t answered = 0;
  const auto answer_next = [&](Source source, std::span<const float> scores) {
    Answer next{.source = source, .unknown_items = std::move(known.unknown_items[answered])};
    next.new_user = source == Source::model && model_.lacks_embedding(known.users[answered]);
    drop_repeats(next.unknown_items);
    select_best(scores, list.k, next.items, allowed);
    take(answered++, next);
  };

  std::vector<Query> queries;
  for (int32_t user = 0; user < histories.users(); ++user) {
    if (histories.of(user).empty()) continue;
    const int64_t end = histories.offsets[user + 1];
    queries.push_back({.user = user, .end = end, .known_as = known.users[user]});
  }
  const bool filter_seen =
      list.seen == SeenItems::as_trained ? filter_seen_ : list.seen == SeenItems::drop;
  scorers_->score(histories, queries, filter_seen, [&](size_t query, auto scores) {
    while (answered < queries[query].user) answer_next(Source::popular, popularity_);
    answer_next(Source::model, scores);
  });
  while (answered < histories.users()) answer_next(Source::popular, popularity_);
}

}  // namespace hyperclr
