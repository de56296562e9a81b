// Using a trained model.
#pragma once

#include <memory>

#include "hardware.h"
#include "lists.h"
#include "log.h"

namespace hyperclr {

// Named numbers, such as those of a run's metrics.json.
struct Report {
  std::string json;

  // Such as at("test/full/ndcg@10"). Throws UsageError if there is no such number.
  double at(std::string_view path) const;
};

struct LoadOptions {
  Hardware hardware{.device = DeviceKind::cpu};  // for recommending
  AllowedItems stock;                            // for every list
  // Files of ids, each in place of that list of `stock`. docs/data.md has their layout.
  std::optional<std::filesystem::path> candidates_file;
  std::optional<std::filesystem::path> exclude_file;
  std::string encoding;  // of those files, if it is not UTF-8
};

// docs/evaluation.md has the protocol.
struct EvaluateOptions {
  static constexpr int32_t kLongestCutoff = 10'000;
  static constexpr int32_t kAllUsers = INT32_MAX;

  LogSource log;  // a newer one; without it, the run's own test events are scored
  LogOptions reading;
  std::vector<int32_t> cutoffs{1, 5, 10, 20};  // the lengths of list to score
  std::filesystem::path ranks_file;            // receives each target's rank, as CSV
  int32_t users = 0;  // the most to score, as a seeded subset; 0 for the run's score.users
  Hardware hardware;
};

// A row of `width` numbers for each item. They last as long as the model.
struct Embeddings {
  std::span<const float> values;
  size_t width;

  std::span<const float> of(int32_t item) const { return values.subspan(item * width, width); }
};

// Copies share one model, and any number of threads may use it at once.
class TrainedModel {
 public:
  using Take = std::function<void(const std::string& user, const Answer& answer)>;
  struct Parts;

  explicit TrainedModel(std::shared_ptr<const Parts> parts) : parts_(std::move(parts)) {}

  // With no known event, the answer is the popular items. Throws UnknownId for an unknown user
  // without a history.
  Answer recommend(const RecommendRequest& request, const Monitor& monitor = {}) const;
  // The other items, by the cosine of their embeddings with this one's.
  Answer similar(const std::string& item, const ListOptions& list = {}) const;

  // These three answer many users, in order, and far faster than one by one.
  void recommend_all(const ListOptions& list, const Take& take, const Monitor& monitor = {}) const;
  void recommend_users(std::span<const std::string> users, const ListOptions& list,
                       const Take& take, const Monitor& monitor = {}) const;
  // Every user of another log, from their events in that log alone.
  void recommend_histories(const LogSource& log, const LogOptions& reading, const ListOptions& list,
                           const Take& take, const Monitor& monitor = {}) const;

  // Scores the model beside the simple rules, on events that it never trained on. The report is
  // what `hyperclr_eval --json` prints.
  Report evaluate(const EvaluateOptions& options = {}, const Monitor& monitor = {}) const;

  const std::vector<std::string>& user_ids() const;
  const std::vector<std::string>& item_ids() const;
  const std::vector<std::string>& titles() const;  // by item; empty if the run has none
  Embeddings item_embeddings() const;
  IdTypes id_types() const;
  std::string settings_json() const;
  // Those of the LoadOptions, once each.
  const std::vector<std::string>& unknown_candidates() const;

  // The run's folder, with every link followed.
  const std::filesystem::path& folder() const;
  // Loads what the same path and options now lead to. Throws if a file of ids has become blank,
  // as one is while it is being written: a header alone says that a list is empty.
  TrainedModel reloaded(const Monitor& monitor = {}) const;

  // These two need a loaded run's reports, and so its folder.
  Report metrics() const;
  void save(const std::filesystem::path& folder, bool overwrite = false, bool force = false) const;

 private:
  std::shared_ptr<const Parts> parts_;
};

// Opens a run folder.
TrainedModel load(const std::filesystem::path& folder, const LoadOptions& options = {},
                  const Monitor& monitor = {});

}  // namespace hyperclr
