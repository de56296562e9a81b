// Gives a fitted network its counts and its rankers.
#pragma once

#include "model/train/ranker_examples.h"
#include "model/train/training.h"

namespace hyperclr {

// No checkpoint holds what it has learned, since that follows from the weights.
class Teacher {
 public:
  explicit Teacher(Training& run) : run_(run), rankers_(run.state.rankers) {}

  std::shared_ptr<const Counts> count(const Histories& events) const;
  // Gives the model the run's protocol, the rankers so far and, if it reads any, these counts.
  void equip(Model& model, const Histories& events) const;
  // Keeps examples of what the model makes of targets that it has not learned.
  void watch(const DeviceModel& model, std::span<const Query> targets);
  // If those are few, adds some from earlier times. The network has learned their targets, so it
  // has no part in them.
  void look_back();
  // From all examples so far. An earlier run's ranker stays unless those are as good as its own.
  // No score of the run is for completing baskets, so that is only learned `finally`.
  void teach(bool finally);
  // Adds a warm start's evidence to that of the nights before it.
  void close_night(const Sums& test_scores);

  const Rankers& rankers() const { return rankers_; }

 private:
  Ranker on_first_process(const std::function<Ranker(const Poll&)>& work) const;
  void challenge();

  Training& run_;
  Rankers rankers_;
  std::vector<Examples> next_;  // only the first process has any
  std::vector<Examples> together_;
  bool learned_anew_ = false;
};

}  // namespace hyperclr
