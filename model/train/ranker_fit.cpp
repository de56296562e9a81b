#include "model/train/ranker_fit.h"

#include <cmath>

#include "engine/ops/loss.h"
#include "model/evaluate/metrics.h"

namespace hyperclr {
namespace {

constexpr int32_t kLists = RankerLearner::kListsAStep;
constexpr int32_t kCandidates = kLists * Stages::kMostCandidates;
// The weight of the loss that makes scores chances, beside the one that orders them.
constexpr float kCalibration = 0.25F;

std::span<const Signals> candidates_of(const ExampleRef& example) {
  return std::span(example.set->candidates).subspan(example.list.first, example.list.size);
}

void shuffle(std::vector<ExampleRef>& lists, Random draws) {
  for (uint32_t at = 1; at < lists.size(); ++at)
    std::swap(lists[at], lists[draws.below(at + 1, at)]);
}

template <class Body>
void for_each_batch(std::span<const ExampleRef> lists, Body body) {
  for (size_t first = 0; first < lists.size(); first += kLists) {
    body(lists.subspan(first, std::min<size_t>(kLists, lists.size() - first)));
  }
}

// Of each list, times its weight.
std::vector<double> gains_under(Device& device, const Ranker& ranker,
                                std::span<const ExampleRef> lists) {
  std::optional<DeviceRanker> on_device;
  if (ranker.is_trained()) on_device.emplace(device, ranker, Stages::kMostCandidates);
  std::vector<double> gains;
  std::vector<float> inputs;
  std::vector<float> scores;
  for (const ExampleRef& example : lists) {
    scores.clear();
    inputs.resize(size_t{Signals::kCount} * example.list.size);
    for (const Signals& row : candidates_of(example)) {
      if (on_device) ranker.standardize(row, &inputs[scores.size() * Signals::kCount]);
      scores.push_back(row.start);
    }
    if (on_device) {
      std::ranges::transform(scores, on_device->corrections(inputs), scores.begin(), std::plus{});
    }
    double& gain = gains.emplace_back();
    for (int32_t at = 0; at < example.list.size; ++at) {
      if (!example.set->hits[example.list.first + at]) continue;
      const auto rank = std::ranges::count_if(scores, [&](float s) { return s >= scores[at]; });
      gain += example.list.weight * ndcg_gain(static_cast<int32_t>(rank), 10);
    }
  }
  return gains;
}

}  // namespace

std::vector<ExampleRef> lists_of(std::span<const Examples> sets) {
  std::vector<ExampleRef> lists;
  for (const Examples& set : sets) {
    for (const Examples::List& list : set.lists) lists.push_back({&set, list});
  }
  return lists;
}

RankerLearner::RankerLearner(Device& device, const Ranker& start, int32_t seed, float rate,
                             float average_decay, Precision precision)
    : scaling_(start),
      optimizer_(
          device,
          start.is_trained() ? start.weights : RankerNetwork().parameters().initial_values(seed),
          {.seed = static_cast<uint64_t>(seed), .learning_rate = rate}),
      inputs_(device, size_t{Signals::kCount} * kCandidates),
      numbers_(device, kLists + 2 * kCandidates),
      layout_(device, 2 + kLists + 1),
      trial_step_(device, 1),
      unread_gradients_(device, optimizer_.averages().size()),
      activations_(device.memory()),
      step_(device),
      trial_(device),
      staged_inputs_(inputs_.size()),
      staged_numbers_(numbers_.size()) {
  const auto record_loss = [&](Tape& tape) {
    const Rows candidates{kCandidates, layout_.data() + 1};
    const float* starts = numbers_.data() + kLists;
    list_loss(RankerNetwork()(tape.constant(candidates, {inputs_.data(), Signals::kCount})),
              {{kLists, layout_.data()},
               layout_.data() + 2,
               numbers_.data(),
               starts,
               starts + kCandidates});
  };
  {
    Tape tape(step_, activations_, optimizer_.state(), precision);
    record_loss(tape);
    tape.backward();
    optimizer_.record_own_update(tape, average_decay);
  }
  Tape tape(trial_, activations_,
            {trial_step_.data(), optimizer_.averages().data(), unread_gradients_.data()});
  record_loss(tape);
}

void RankerLearner::load(std::span<const ExampleRef> batch) {
  std::vector<int32_t> layout{static_cast<int32_t>(batch.size()), 0, 0};
  int32_t count = 0;
  for (size_t at = 0; const ExampleRef& example : batch) {
    const auto& [user, first, size, weight] = example.list;
    staged_numbers_[at++] = kCalibration * weight;
    for (int32_t place = first; const Signals& row : candidates_of(example)) {
      scaling_.standardize(row, &staged_inputs_[size_t{Signals::kCount} * count]);
      staged_numbers_[kLists + count] = row.start;
      staged_numbers_[kLists + kCandidates + count++] = example.set->hits[place++] ? weight : 0;
    }
    layout.push_back(count);
  }
  layout[1] = count;
  inputs_.write(std::span(staged_inputs_).first(size_t{Signals::kCount} * count));
  numbers_.write(staged_numbers_);
  layout_.write(layout);
}

void RankerLearner::learn(std::span<const ExampleRef> lists, const Poll& poll) {
  for_each_batch(lists, [&](auto batch) {
    poll();
    load(batch);
    step_.run();
  });
}

double RankerLearner::loss(std::span<const ExampleRef> lists) {
  trial_step_.write(std::vector<Step>(1));
  for_each_batch(lists, [&](auto batch) {
    load(batch);
    trial_.run();
  });
  return trial_step_.read()[0].loss;
}

// A signal that never varies here gets no say, whatever it may be later.
Ranker scaled_for(std::span<const ExampleRef> lists) {
  constexpr double kLeastSpread = 0.02;
  std::array<Sums, Signals::kCount> sums{};
  for (size_t at = 0; at < lists.size(); at += 1 + lists.size() / 2000) {
    for (const Signals& row : candidates_of(lists[at])) {
      for (int32_t k = 0; k < Signals::kCount; ++k) sums[k].add(row.numbers()[k]);
    }
  }
  Ranker ranker{.lessons = std::ssize(lists)};
  for (const Sums& signal : sums) {
    const double spread = signal.standard_error() * std::sqrt(signal.users);
    ranker.centres.push_back(static_cast<float>(signal.mean()));
    ranker.scales.push_back(spread < 1e-4 ? 0 : static_cast<float>(1 / (spread + kLeastSpread)));
  }
  return ranker;
}

Ranker fit_ranker(Device& device, std::span<const Examples> sets, int32_t seed, const Poll& poll) {
  constexpr size_t kFewestLists = 64;
  const uint32_t kUsersForOneHeldOut = 12;
  constexpr int32_t kMostPasses = 20;
  constexpr int32_t kPatience = 2;
  constexpr double kLeastGain = 0.001;
  constexpr float kRate = 0.006F;
  const Random draws(seed, Draw::ranker);
  std::vector<ExampleRef> lists = lists_of(sets);
  if (lists.size() < kFewestLists) return {};
  Ranker ranker = scaled_for(lists);
  std::vector<ExampleRef> held_out;
  std::erase_if(lists, [&](const ExampleRef& example) {
    const bool held = draws.below(kUsersForOneHeldOut, example.list.user) == 0;
    if (held) held_out.push_back(example);
    return held;
  });

  const auto steps = static_cast<float>(ceil_div<size_t>(lists.size(), kLists) + 1);
  RankerLearner learner(device, ranker, seed, kRate, 1 - 1 / steps);
  double least = learner.loss(held_out);
  std::vector<float> best;
  for (int32_t pass = 1, best_pass = 0; pass <= std::min(kMostPasses, best_pass + kPatience);
       ++pass) {
    shuffle(lists, draws.with(pass));
    learner.learn(lists, poll);
    const double loss = learner.loss(held_out);
    if (!(loss < least)) continue;
    if (loss < least * (1 - kLeastGain)) best_pass = pass;
    least = loss;
    best = learner.weights();
  }
  if (best.empty()) return {};
  ranker.weights = std::move(best);
  return ranker;
}

Ranker update_ranker(Device& device, Ranker ranker, std::span<const Examples> sets, int32_t seed,
                     const Poll& poll) {
  constexpr float kRate = 3e-4F;
  constexpr float kAverageDecay = 0.9F;
  std::vector<ExampleRef> lists = lists_of(sets);
  shuffle(lists, Random(seed, Draw::ranker));
  RankerLearner learner(device, ranker, seed, kRate, kAverageDecay);
  learner.learn(lists, poll);
  ranker.weights = learner.weights();
  ranker.lessons += std::ssize(lists);
  return ranker;
}

Sums lead_of(Device& device, const Ranker& one, const Ranker& other,
             std::span<const Examples> sets) {
  const std::vector<ExampleRef> lists = lists_of(sets);
  const std::vector<double> gains = gains_under(device, one, lists);
  const std::vector<double> others = gains_under(device, other, lists);
  std::map<int32_t, double> users;
  for (size_t at = 0; at < lists.size(); ++at) users[lists[at].list.user] += gains[at] - others[at];
  Sums lead;
  for (const auto& [user, difference] : users) lead.add(difference);
  return lead;
}

}  // namespace hyperclr
