// A TrainedModel's lists.
#include <fmt/format.h>

#include <set>

#include "api/options.h"
#include "api/parts.h"
#include "kernels/cpu/thread_pool.h"
#include "model/base/stop.h"
#include "model/base/text.h"

namespace hyperclr {
namespace {

// Counts the histories that the model could not wholly use.
class Shortfalls {
 public:
  void add(const Answer& answer) {
    ++answers_;
    unknown_.insert(answer.unknown_items.begin(), answer.unknown_items.end());
    popular_ += answer.source == Source::popular ? 1 : 0;
    new_users_ += answer.new_user ? 1 : 0;
  }

  void tell(const Note& note) const {
    if (!unknown_.empty()) {
      note(fmt::format("Skipped {}: {}", counted(std::ssize(unknown_), "unknown item"),
                       some_unknown_items()));
    }
    if (new_users_ > 0) {
      note(
          fmt::format("The model needs each user's own embedding, and took the average one for {}.",
                      counted(new_users_, "new user")));
    }
    if (popular_ == 0) return;
    note(answers_ == 1
             ? "The history has no known item, so these are the popular items."
             : fmt::format("{} of {} histories have no known item, and get the popular items.",
                           popular_, answers_));
  }

 private:
  std::string some_unknown_items() const {
    constexpr int kMostNamed = 10;
    std::string names;
    for (int named = 0; const std::string& id : unknown_) {
      if (named++ == kMostNamed) return names + ", ...";
      names.append(names.empty() ? "" : ", ").append(excerpt(id));
    }
    return names;
  }

  int64_t answers_ = 0;
  int64_t popular_ = 0;
  int64_t new_users_ = 0;
  std::set<std::string> unknown_;
};

// Calls `work`, which scores so many histories.
void score(const TrainedModel::Parts& parts, size_t histories, const std::function<void()>& work) {
  constexpr size_t kFewestToShare = 32;
  const auto turn = parts.take_turn();
  if (histories < kFewestToShare) {
    const cpu::OneThread alone;
    return work();
  }
  work();
}

void answer_each(const TrainedModel::Parts& parts, const Log& log, const ListOptions& list,
                 const TrainedModel::Take& take, const Monitor& monitor) {
  const StopScope stoppable(monitor.should_stop);
  Shortfalls shortfalls;
  score(parts, log.user_ids.size(), [&] {
    parts.recommender->recommend_each(log, list, [&](const std::string& user, const Answer& next) {
      stop_if_asked();
      shortfalls.add(next);
      take(user, next);
    });
  });
  shortfalls.tell(monitor.note);
}

// The run's own log, with these users alone, and only the items that they touched.
Log log_of(const Recommender& recommender, std::span<const std::string> users) {
  const Log& all = recommender.log();
  Log log;
  log.user_ids.assign(users.begin(), users.end());
  std::unordered_map<int32_t, int32_t> numbers;
  for (const std::string& user : users) {
    const int32_t number = recommender.user_number(user);
    for (auto at = all.histories.offsets[number]; at < all.histories.offsets[number + 1]; ++at) {
      const auto [entry, is_new] = numbers.try_emplace(all.histories.items[at], numbers.size());
      if (is_new) log.item_ids.push_back(all.item_ids[entry->first]);
      log.histories.items.push_back(entry->second);
      if (!all.histories.times.empty()) log.histories.times.push_back(all.histories.times[at]);
    }
    log.histories.offsets.push_back(std::ssize(log.histories.items));
  }
  return log;
}

}  // namespace

Answer TrainedModel::recommend(const RecommendRequest& request, const Monitor& monitor) const {
  Answer answer;
  score(*parts_, 1, [&] { answer = parts_->recommender->recommend(request); });
  Shortfalls shortfalls;
  shortfalls.add(answer);
  shortfalls.tell(monitor.note);
  return answer;
}

Answer TrainedModel::similar(const std::string& item, const ListOptions& list) const {
  return parts_->recommender->similar(item, list);
}

void TrainedModel::recommend_all(const ListOptions& list, const Take& take,
                                 const Monitor& monitor) const {
  answer_each(*parts_, parts_->recommender->log(), list, take, monitor);
}

void TrainedModel::recommend_users(std::span<const std::string> users, const ListOptions& list,
                                   const Take& take, const Monitor& monitor) const {
  answer_each(*parts_, log_of(*parts_->recommender, users), list, take, monitor);
}

void TrainedModel::recommend_histories(const LogSource& log, const LogOptions& reading,
                                       const ListOptions& list, const Take& take,
                                       const Monitor& monitor) const {
  const StopScope stoppable(monitor.should_stop);
  const ReadOptions options = over_remembered(reading, for_histories(parts_->run.reading));
  answer_each(*parts_, read_log(log, options, monitor.note), list, take, monitor);
}

}  // namespace hyperclr
