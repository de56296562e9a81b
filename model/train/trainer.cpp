#include "model/train/trainer.h"

#include <fmt/format.h>
#include <malloc.h>

#include "model/base/phrase.h"
#include "model/data/log_shape.h"
#include "model/data/newer_log.h"
#include "model/train/device_choice.h"
#include "model/train/fit.h"
#include "model/train/memory_estimate.h"
#include "model/train/teacher.h"

namespace hyperclr {
namespace {

// How many of each user's events have a role up to this one.
std::vector<int32_t> events_up_to(Role role, const Histories& log, const SplitRecord& split) {
  std::vector<int32_t> counts(log.users());
  for (int32_t user = 0; user < log.users(); ++user) {
    const auto roles = std::span(split.roles).subspan(log.offsets[user], log.of(user).size());
    counts[user] =
        static_cast<int32_t>(std::ranges::count_if(roles, [&](Role own) { return own <= role; }));
  }
  return counts;
}

// How many of each user's events are older than the newest 1 / `part` of all.
std::vector<int32_t> events_before_newest(const Histories& log, int64_t part) {
  std::vector<int64_t> times = log.times;
  const auto start = times.end() - 1 - std::ssize(times) / part;
  std::ranges::nth_element(times, start);
  std::vector<int32_t> counts(log.users());
  for (int32_t user = 0; user < log.users(); ++user) {
    const auto own = std::span(log.times).subspan(log.offsets[user], log.of(user).size());
    counts[user] = static_cast<int32_t>(std::ranges::lower_bound(own, *start) - own.begin());
  }
  return counts;
}

// The stages of a run. No model is held while another trains.
class Course {
 public:
  Course(Training& run, bool with_refit)
      : run_(run),
        state_(run.state),
        log_(run.log),
        with_refit_(with_refit),
        catches_up_(catches_up(log_.histories, run.split.record)),
        teacher_(run) {}

  // A GPU scores the model where it trained it. A CPU needs the learner's memory for what follows.
  Model fit_and_test(std::optional<Outcome::Scores>& result) {
    Outcome::Scores scores;
    std::optional<Fit> fit(std::in_place, run_, run_.split.training, state_.weights);
    Model model = fit->validated();
    if (!run_.device.is_gpu() || catches_up_) fit.reset();
    if (catches_up_ && !state_.focused && !state_.knows_training) focus(model);
    teacher_.equip(model, run_.split.training);
    {
      const DeviceModel scored =
          fit ? DeviceModel(run_.device, model, fit->on_device()) : DeviceModel(run_.device, model);
      teacher_.watch(scored, run_.split.valid);
      teacher_.look_back();
      teacher_.teach(/*finally=*/!(catches_up_ && with_refit_));
      model.rankers = teacher_.rankers();
      scores.valid = validate(scored);
      if (!catches_up_) test(scored, run_.split.training, scores);
      if (!catches_up_ && state_.is_warm) teacher_.watch(scored, run_.split.test);
    }
    fit.reset();
    if (catches_up_) {
      model = Model();
      const Histories events = EarlierRun{log_, run_.split.record, false}.learned_events();
      model = catch_up(events);
      const DeviceModel scored(run_.device, model);
      test(scored, events, scores);
      if (with_refit_) teacher_.watch(scored, run_.split.test);
    }
    if (catches_up_ && with_refit_) teacher_.teach(/*finally=*/true);
    if (state_.is_warm) teacher_.close_night(scores.test.full.ndcg_by_user(10));
    model.rankers.nights = teacher_.rankers().nights;
    model.rankers.scores = teacher_.rankers().scores;
    result = std::move(scores);
    return model;
  }

  // On graphs and counts that are made again from all events.
  Model refit() {
#ifdef __GLIBC__
    malloc_trim(0);  // or else the many small blocks that have been freed stay resident
#endif
    const bool in_time = follows_time(log_.histories, run_.split.record);
    Model model =
        Fit(run_, log_.histories, catches_up_ ? state_.caught_up : state_.weights,
            in_time ? learned(catches_up_ ? Role::valid : Role::training) : std::vector<int32_t>())
            .continued(in_time ? kPasses : std::max(state_.best_epoch / 5, 1), "Refit");
    // A checkpoint would now lack the refit's optimizer, so the run goes on to its end.
    const StopScope unbroken([] { return false; });
    teacher_.equip(model, log_.histories);
    return model;
  }

  // After a failure, the last good model is made again.
  Model recover() {
    const StopScope unbroken([] { return false; });
    const bool caught_up = !state_.caught_up.empty();
    const Histories events = caught_up ? EarlierRun{log_, run_.split.record, false}.learned_events()
                                       : run_.split.training;
    std::vector<float>& weights = caught_up ? state_.caught_up : state_.weights;
    Model model = Fit(run_, events, weights).model_with(weights);
    teacher_.equip(model, events);
    return model;
  }

 private:
  static constexpr int32_t kPasses = 2;  // over the events that are new to a network

  std::vector<int32_t> learned(Role role) const {
    return events_up_to(role, log_.histories, run_.split.record);
  }

  // Later passes favour the newest events. So the ranker must learn from a network that does too.
  void focus(Model& model) {
    model = Model();
    const Histories& events = run_.split.training;
    model = Fit(run_, events, state_.weights, events_before_newest(events, 8))
                .continued(kPasses, "Focus");
    state_.weights = model.weights;
    state_.focused = true;
    state_.pass = {};
  }

  // In service, a model has learned all that came before its users' requests.
  Model catch_up(const Histories& events) {
    Model model;
    if (state_.caught_up.empty()) {
      model =
          Fit(run_, events, state_.weights, learned(Role::training)).continued(kPasses, "Catch-up");
      state_.caught_up = model.weights;
      state_.pass = {};
    } else {
      model = Fit(run_, events, state_.caught_up).model_with(state_.caught_up);
    }
    teacher_.equip(model, events);
    return model;
  }

  UserSubset subset_of(std::span<const Query> targets) const {
    return scored_subset(log_, targets, run_.split.record.protocol, state_.settings);
  }

  Evaluation validate(const DeviceModel& model) {
    run_.clock.begin("test");
    return evaluate(model, log_, subset_of(run_.split.valid).targets, run_.poll());
  }

  // `events` are those that the model has learned.
  void test(const DeviceModel& scored, const Histories& events, Outcome::Scores& scores) {
    const Model& model = scored.model;
    const std::shared_ptr<const Counts> counts =
        model.counts ? model.counts : teacher_.count(events);
    run_.clock.begin("test");
    scores.tested = subset_of(run_.split.test);
    if (!scores.tested.is_whole()) {
      run_.observer.note(phrase("Scoring {}; `settings` score.{}=all scores every one",
                                describe(scores.tested),
                                scores.tested.moments_each > 0 ? "moments" : "users"));
    }
    const std::vector<Query>& targets = scores.tested.targets;
    const Stopwatch watch;
    scores.test_ranks = rank_queries(scored, log_, targets, run_.poll());
    scores.test = summarize(log_, model.protocol, targets, scores.test_ranks);
    scores.seconds = watch.seconds();
    scores.examples = example_lists(scored, log_, targets);
    const RuleBook book{*counts, model.popularity, model.protocol,
                        rules_filter_seen(state_.settings, log_.histories, run_.split)};
    scores.rules =
        run_.on_host([&](int threads) { return score_rules(book, log_, targets, threads); });
    const auto of_new_users = std::ranges::count_if(targets, [&](const Query& target) {
      return !target.cold && model.lacks_embedding(target.known_as);
    });
    if (of_new_users == 0) return;
    run_.observer.note(
        fmt::format("Test targets of new users, who have no embedding and get the average one: {}",
                    of_new_users));
  }

  Training& run_;
  TrainingState& state_;
  const Log& log_;
  bool with_refit_;
  bool catches_up_;
  Teacher teacher_;
};

std::string where_it_failed(const TrainingState& state, bool scored) {
  if (state.fitted && !scored) return state.pass.steps > 0 ? "catching up" : "scoring";
  return fmt::format("{}epoch {}", scored ? "refit " : "", state.pass.epoch);
}

Outcome run_stages(Training& run, bool with_refit) {
  Outcome outcome;
  Course course(run, with_refit);
  try {
    Model model = course.fit_and_test(outcome.scores);
    if (with_refit) model = Model();  // the refit needs its memory
    outcome.model = with_refit ? course.refit() : std::move(model);
    outcome.refitted = with_refit;
  } catch (const NotFinite& error) {
    outcome.failure = fmt::format("{} in {}; lower lr", error.what(),
                                  where_it_failed(run.state, outcome.scores.has_value()));
    if (run.state.best_epoch == 0)
      throw NotFinite(outcome.failure + ". No epoch gave a model to keep");
    outcome.model = course.recover();
  }
  outcome.epochs = std::move(run.state.epochs);
  outcome.best_epoch = run.state.best_epoch;
  outcome.seconds = run.clock.seconds();
  return outcome;
}

}  // namespace

Settings settle(const Settings& settings, Device& device, const Log& log, const Split& split) {
  check(settings);
  if (settings.hypergraph_kernel == Settings::HypergraphKernel::cusparse && !device.is_gpu()) {
    throw UsageError("hypergraph.kernel=cusparse needs a GPU; set hypergraph.kernel=own");
  }
  return choose_settings(settings, shape_of(log.histories, split), device.fastest_precision(),
                         device.filling_rows());
}

Outcome train(Device& device, const Log& log, const Split& split, TrainingState start, bool refit,
              const Observer& observer) {
  Training run{.device = device,
               .log = log,
               .split = split,
               .observer = observer,
               .state = std::move(start)};
  Settings& settings = run.state.settings;
  if (settings.prior_weight > 0) {
    observer.note("prior.weight is left at 0, since the ranker has taken the prior's place");
  }
  settings = settle(settings, device, log, split);
  const NetworkSize size{run.items(), log.histories.users()};
  if (!run.state.weights.empty() &&
      run.state.weights.size() != make_network(settings, size)->parameters().size()) {
    throw std::runtime_error("the saved weights do not fit this network; train again");
  }
  observer.note("Settings: " + assignments_of(settings, {"max_len", "batch_tokens", "lr", "ema",
                                                         "dropout", "filter_seen", "precision",
                                                         "negatives", "patience", "min_gain"}));
  check_memory(estimate_memory(device, log, split, settings, Extent::whole_run), settings, device,
               observer.note);
  run.offer_checkpoint();
  check_against_cpu(device, settings);
  run.validated = epoch_subset(log, split, settings);
  if (!run.validated.is_whole())
    observer.note("Epochs are validated on " + describe(run.validated));
  return run_stages(run, refit);
}

}  // namespace hyperclr
