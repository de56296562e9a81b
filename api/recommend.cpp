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

std::string some_of(const auto& ids) {
  constexpr int kMostNamed = 10;
  std::string names;
  for (int named = 0; const std::string& id : ids) {
    if (named++ == kMostNamed) return names + ", ...";
    names.append(names.empty() ? "" : ", ").append(excerpt(id));
  }
  return names;
}

// Counts what the model could not use of one call's requests.
class Shortfalls {
 public:
  void add(const Answer& answer) {
    if (answers_++ == 0) unknown_candidates_ = answer.unknown_candidates;
    unknown_items_.insert(answer.unknown_items.begin(), answer.unknown_items.end());
    popular_ += answer.source == Source::popular ? 1 : 0;
    new_users_ += answer.new_user ? 1 : 0;
  }

  void tell(const Note& note) const {
    const auto tell_skipped = [&](const auto& ids, const char* noun) {
      if (ids.empty()) return;
      note(fmt::format("Skipped {}: {}", counted(std::ssize(ids), noun), some_of(ids)));
    };
    tell_skipped(unknown_items_, "unknown item");
    tell_skipped(unknown_candidates_, "unknown candidate");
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
  int64_t answers_ = 0;
  int64_t popular_ = 0;
  int64_t new_users_ = 0;
  std::set<std::string> unknown_items_;
  std::vector<std::string> unknown_candidates_;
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

// `ask` has the recommender give so many answers to its argument.
void answer_each(const TrainedModel::Parts& parts, size_t count, const TrainedModel::Take& take,
                 const Monitor& monitor,
                 const std::function<void(const TrainedModel::Take&)>& ask) {
  const StopScope stoppable(monitor.should_stop);
  Shortfalls shortfalls;
  score(parts, count, [&] {
    ask([&](const std::string& user, const Answer& next) {
      stop_if_asked();
      shortfalls.add(next);
      take(user, next);
    });
  });
  shortfalls.tell(monitor.note);
}

void answer_log(const TrainedModel::Parts& parts, const Log& log, const ListOptions& list,
                const TrainedModel::Take& take, const Monitor& monitor) {
  answer_each(parts, log.user_ids.size(), take, monitor, [&](const TrainedModel::Take& give) {
    parts.recommender->recommend_each(log, list, give);
  });
}

}  // namespace

Answer TrainedModel::recommend(const RecommendRequest& request, const Monitor& monitor) const {
  Answer answer;
  score(*parts_, 1, [&] { answer = parts_->recommender->recommend(request); });
  if (request.user && answer.unknown_user) {
    monitor.note(fmt::format("The run has no user {}, so the list follows from the history alone.",
                             excerpt(*request.user)));
  }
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
  answer_log(*parts_, parts_->run().log, list, take, monitor);
}

void TrainedModel::recommend_users(std::span<const std::string> users, const ListOptions& list,
                                   const Take& take, const Monitor& monitor) const {
  answer_each(*parts_, users.size(), take, monitor,
              [&](const Take& give) { parts_->recommender->recommend_users(users, list, give); });
}

void TrainedModel::recommend_histories(const LogSource& log, const LogOptions& reading,
                                       const ListOptions& list, const Take& take,
                                       const Monitor& monitor) const {
  const StopScope stoppable(monitor.should_stop);
  const ReadOptions options = over_remembered(reading, for_histories(parts_->run().log.reading));
  answer_log(*parts_, read_log(log, options, monitor.note), list, take, monitor);
}

}  // namespace hyperclr
