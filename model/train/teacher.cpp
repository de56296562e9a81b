#include "model/train/teacher.h"

#include <fmt/format.h>

#include "kernels/processes/processes.h"
#include "model/train/ranker_fit.h"

namespace hyperclr {

std::shared_ptr<const Counts> Teacher::count(const Histories& events) const {
  run_.clock.begin("graphs");
  return std::make_shared<Counts>(run_.on_host([&](int threads) {
    return count_events(events, run_.items(), run_.split.record.protocol, run_.state.settings,
                        threads);
  }));
}

void Teacher::equip(Model& model, const Histories& events) const {
  model.protocol = run_.split.record.protocol;
  model.rankers = rankers_;
  if (model.settings.blend || model_of(model.settings).rule) model.counts = count(events);
}

void Teacher::watch(const DeviceModel& model, std::span<const Query> targets) {
  if (!model.model.settings.blend) return;
  run_.clock.begin("ranker");
  Processes& processes = run_.device.processes();
  processes.apart(run_.poll(), [&](const Poll& poll) {
    if (!processes.leads()) return;
    next_.push_back(collect_examples(model, run_.log, targets, Purpose::next, poll));
    together_.push_back(collect_examples(model, run_.log, targets, Purpose::together, poll));
  });
}

void Teacher::look_back() {
  constexpr size_t kEnoughLists = 6000;
  constexpr int kMostPeriods = 4;
  constexpr int64_t kMostEvents = 5'000'000;  // a larger log would be counted again in vain
  const Histories& log = run_.log.histories;
  const SplitRecord& split = run_.split.record;
  if (!run_.state.settings.blend || !catches_up(log, split) || log.size() > kMostEvents ||
      run_.state.rankers.next.is_trained()) {
    return;
  }
  std::vector<int64_t> times = run_.split.training.times;
  std::ranges::sort(times);
  Processes& processes = run_.device.processes();
  processes.apart(run_.poll(), [&](const Poll& poll) {
    const StopScope unbroken([] { return false; });  // it is brief
    size_t end = times.size();
    for (int period = 0;
         processes.leads() && period < kMostPeriods && lists_of(next_).size() < kEnoughLists;
         ++period) {
      const int64_t until = end == times.size() ? INT64_MAX : times[end];
      end = end * 7 / 8;
      const auto is_past = [&](int32_t /*user*/, int64_t event) {
        return split.roles[event] == Role::training && log.times[event] < times[end];
      };
      const auto is_wanted = [&](int64_t event) {
        return split.roles[event] == Role::training && log.times[event] >= times[end] &&
               log.times[event] < until;
      };
      const Histories past = log.select(is_past);
      std::vector<Query> targets;
      for (int32_t user = 0; user < log.users(); ++user)
        add_targets(log, user, split.protocol, is_wanted, targets);
      if (past.size() == 0 || targets.empty()) continue;
      const Settings& settings = run_.state.settings;
      const Model model{
          .settings = settings,
          .items = run_.items(),
          .counts = std::make_shared<Counts>(count_events(past, run_.items(), split.protocol,
                                                          settings, run_.device.host_threads())),
          .protocol = split.protocol,
          .popularity = popularity_of(past, run_.items())};
      next_.push_back(
          collect_examples({run_.device, model, nullptr}, run_.log, targets, Purpose::next, poll));
    }
  });
}

Ranker Teacher::on_first_process(const std::function<Ranker(const Poll&)>& work) const {
  run_.clock.begin("ranker");
  Processes& processes = run_.device.processes();
  Ranker ranker;
  ranker.lessons = processes.from_first(run_.poll(), [&](const Poll& poll) {
    ranker = work(poll);
    return ranker.lessons;
  });
  for (auto* numbers : {&ranker.weights, &ranker.centres, &ranker.scales}) {
    processes.broadcast(*numbers);
  }
  return ranker;
}

void Teacher::teach(bool finally) {
  if (!run_.state.settings.blend) return;
  const auto learn = [&](const Ranker& earlier, std::span<const Examples> sets) {
    return on_first_process([&](const Poll& poll) {
      if (2 * std::ssize(lists_of(sets)) < earlier.lessons) return earlier;
      Ranker ranker = fit_ranker(run_.device, sets, run_.state.settings.seed, poll);
      return ranker.is_trained() ? ranker : earlier;
    });
  };
  const Rankers& earlier = run_.state.rankers;
  rankers_.next = learn(earlier.next, next_);
  learned_anew_ = rankers_.next.weights != earlier.next.weights;
  if (finally) rankers_.together = learn(earlier.together, together_);
}

// The challenger meets each night before it learns it, so its lead is an honest one. It takes over
// when that is two standard errors, over enough users for those to be trusted.
void Teacher::challenge() {
  constexpr double kFewestUsers = 500;
  const Ranker& challenger = rankers_.challenger.is_trained() ? rankers_.challenger : rankers_.next;
  rankers_.lead.add(run_.device.processes().from_first(run_.poll(), [&](const Poll&) {
    return lead_of(run_.device, challenger, rankers_.next, next_);
  }));
  rankers_.challenger = on_first_process([&](const Poll& poll) {
    return update_ranker(run_.device, challenger, next_, run_.state.settings.seed, poll);
  });
  const Sums lead = rankers_.lead;
  if (lead.users < kFewestUsers || lead.mean() <= 2 * lead.standard_error()) return;
  run_.observer.note(fmt::format(
      "The ranker that has learned from each night takes over, having led over {} users.",
      lead.users));
  rankers_.next = std::exchange(rankers_.challenger, {});
  rankers_.lead = {};
}

void Teacher::close_night(const Sums& test_scores) {
  ++rankers_.nights;
  rankers_.scores.add(test_scores);
  if (learned_anew_) {
    rankers_.challenger = {};
    rankers_.lead = {};
  } else if (rankers_.next.is_trained()) {
    challenge();
  }
}

}  // namespace hyperclr
