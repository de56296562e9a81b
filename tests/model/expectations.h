// Comparisons of a whole model with its float64 reference.
#pragma once

#include <functional>

#include "model/rank/scorer.h"
#include "tests/reference/transformer.h"

namespace hyperclr::model_tests {

void expect_close(std::span<const float> actual, std::span<const double> expected);

// `expected` has a row for each query.
void expect_scores(Device& device, const Model& model, const Histories& log,
                   std::span<const Query> queries, const reference::Dense& expected);

// The gradients are those of `loss` at `weights`, and none is too small to tell.
void expect_gradients(const reference::Weights& gradients, reference::Weights weights,
                      const std::function<double(const reference::Weights&)>& loss);

// What one training step drew.
struct Drawn {
  struct View {
    reference::Integers items;
    reference::Integers last_tokens;
  };

  Step step;
  std::vector<Window> windows;
  std::vector<View> views;
  reference::Dense corrections;  // with sampled negatives
};

// For each of kOddItems: -log Q if it was drawn, and else kRuledOut.
reference::Dense corrections_of(Device& device, const DrawSharedNegatives& drawn);

// Each step of an epoch on kOddItems items has this loss, and its gradients.
void expect_epoch(Device& device, const Settings& settings, const Histories& log,
                  const std::vector<float>& first_weights,
                  const std::function<double(const reference::Weights&, const Drawn&)>& loss);

// One query's score for each item.
std::vector<float> scores_of(Device& device, const Model& model, const Histories& log, Query query);

}  // namespace hyperclr::model_tests
