// Answers requests in the log's own ids, for files and for HTTP alike.
#pragma once

#include <functional>
#include <optional>
#include <unordered_map>

#include "include/hyperclr/errors.h"
#include "kernels/device.h"
#include "model/rank/top_k.h"
#include "model/run/folder.h"

namespace hyperclr {

class ScorerPool;

// Any number of threads may ask at once. Each borrows a scorer, and all share one set of tables.
class Recommender {
 public:
  // Is called once for each thread that asks at the same time. Only CPUs can share tables.
  using OpenDevice = std::function<std::unique_ptr<Device>()>;
  using Take = std::function<void(const std::string& user, const Answer& answer)>;

  // The note tells of ids in the stock that the run does not know.
  Recommender(Run run, OpenDevice open, const Stock& stock, const Note& note);
  ~Recommender();

  // With no known event, the answer is the popular items, scored by their share of all events.
  // A model with users' embeddings refuses a history that comes without a user.
  Answer recommend(const RecommendRequest& request) const;
  // Answers each user of the log, in order, from their events in that log alone, and from any
  // embedding that the run has for their id.
  void recommend_each(const Log& log, const ListOptions& list, const Take& take) const;
  // The other items, scored by the cosine of their vectors with this one's.
  Answer similar(const std::string& item, const ListOptions& list) const;
  // Throws if the model's scores are not finite, and leaves a scorer ready for the first request.
  void warm_up() const;

  const Log& log() const { return log_; }
  const Model& model() const { return model_; }
  // In log(). Throws UnknownId.
  int32_t user_number(const std::string& user) const;
  // A row for each item. Throws if the model has none.
  const Model::Table& vectors() const;
  // By item; empty if the run has none.
  const std::vector<std::string>& titles() const { return titles_; }

 private:
  using Numbers = std::unordered_map<std::string_view, int32_t>;

  // Histories in the run's item numbers, and what each one lost on the way.
  struct Known {
    Histories histories;
    std::vector<std::vector<std::string>> unknown_items;
    std::vector<int32_t> users;  // in the run's log, or kAbsent
  };

  std::vector<bool> narrowed(std::vector<bool> allowed, const Stock& stock) const;
  void add_event(Known& known, int32_t item, int64_t time) const;
  void answer(Known known, const ListOptions& list,
              const std::function<void(int32_t history, Answer&)>& take) const;

  Log log_;
  std::vector<std::string> titles_;
  Numbers users_;
  Numbers items_;
  std::vector<bool> in_stock_;
  std::vector<float> popularity_;
  bool filter_seen_;
  std::unique_ptr<ScorerPool> scorers_;
  const Model& model_;
  const Model::Table& vectors_;
  std::vector<float> inverse_lengths_;  // of the vectors
};

}  // namespace hyperclr
