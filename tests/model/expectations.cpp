#include "tests/model/expectations.h"

#include <gtest/gtest.h>

#include <cmath>

#include "kernels/common/random.h"
#include "model/train/learner.h"
#include "tests/model/as_reference.h"
#include "tests/model/fixtures.h"
#include "tests/model/watched_device.h"
#include "tests/reference/layers.h"

namespace hyperclr::model_tests {

using reference::Dense;
using reference::Weights;

namespace {

// A row for each query.
std::vector<float> first_stage_scores(Device& device, const Model& model, const Histories& log,
                                      std::span<const Query> queries) {
  Scorer scorer(
      device, {device, model}, room_for(log, queries.size()),
      {.filter_seen = model.settings.filter_seen, .wanted = std::ssize(queries) * model.items});
  const std::vector<int32_t> batches = scorer.load(log, queries);
  std::vector<float> scores;
  for (size_t batch = 0; batch + 1 < batches.size(); ++batch) {
    WantedItems wanted;
    for (int32_t row = batches[batch]; row < batches[batch + 1]; ++row) {
      for (int32_t item = 0; item < model.items; ++item) wanted.items.push_back(item);
      wanted.end_row(0);
    }
    for (const auto [score, rank] : scorer.run(wanted).found) scores.push_back(score);
  }
  return scores;
}

}  // namespace

void expect_close(std::span<const float> actual, std::span<const double> expected) {
  ASSERT_EQ(actual.size(), expected.size());
  for (size_t i = 0; i < actual.size(); ++i) {
    if (actual[i] != expected[i]) {
      ASSERT_NEAR(actual[i], expected[i], 2e-5) << "at " << i;
    }
  }
}

void expect_scores(Device& device, const Model& model, const Histories& log,
                   std::span<const Query> queries, const Dense& expected) {
  expect_close(first_stage_scores(device, model, log, queries), expected.values);
}

// Moves all of a parameter's weights at once, in random directions. An error in any part of the
// gradient then shows in the slope, at about its own length.
void expect_gradients(const Weights& gradients, Weights weights,
                      const std::function<double(const Weights&)>& loss) {
  constexpr double kStride = 1e-6;
  constexpr int kDirections = 3;
  for (const auto& [name, gradient] : gradients) {
    const double length = std::sqrt(sum(gradient * gradient));
    EXPECT_GT(length, 1e-5) << name << " has too little gradient to check";
    const Dense centre = weights[name];
    for (int trial = 0; trial < kDirections; ++trial) {
      const Random draws = Random(trial, Draw::weights).with_text(name);
      const Dense direction = reference::tabulate(centre.rows, centre.width, [&](int r, int c) {
        return 2 * draws.with(r).uniform(c) - 1;
      });
      weights[name] = centre + kStride * direction;
      const double ahead = loss(weights);
      weights[name] = centre - kStride * direction;
      const double slope = (ahead - loss(weights)) / (2 * kStride);
      EXPECT_NEAR(sum(gradient * direction), slope, 1e-4 * length + 2e-8) << name;
    }
    weights[name] = centre;
  }
}

Dense corrections_of(Device& device, const DrawSharedNegatives& drawn) {
  const auto offsets = download(device, drawn.offsets, drawn.rows.capacity);
  Dense corrections(1, kOddItems, reference::kRuledOut);
  for (int n = 0; const int item : download(device, drawn.items, offsets.size())) {
    corrections[0][item] = offsets[n++];
  }
  return corrections;
}

void expect_epoch(Device& device, const Settings& settings, const Histories& log,
                  const std::vector<float>& first_weights,
                  const std::function<double(const Weights&, const Drawn&)>& loss) {
  const auto by_name = [&](const float* values) {
    return named(download(device, values, first_weights.size()), settings, kOddItems, log.users());
  };
  Drawn drawn;
  Weights weights;
  Weights gradients;
  WatchedDevice watched(device);
  watched.after<LoadWindows>([&](const LoadWindows& op) {
    drawn.windows = download(device, op.windows, download(device, op.counts, 1)[0].windows);
  });
  watched.after<Augment>([&](const Augment& op) {
    drawn.views.push_back({download(device, op.view, tokens_of(log, drawn.windows).items.size()),
                           download(device, op.last_tokens, drawn.windows.size())});
  });
  watched.after<DrawSharedNegatives>(
      [&](const auto& op) { drawn.corrections = corrections_of(device, op); });
  watched.before<AdamUpdate>([&](const AdamUpdate& op) {
    weights = by_name(op.state.weights.data);
    gradients = by_name(op.gradients.data);
  });

  Learner learner(watched, settings, log, kOddItems, first_weights);
  const int32_t steps = learner.start_epoch();
  ASSERT_GT(steps, 1);
  for (int32_t number = 0; number < steps; ++number) {
    SCOPED_TRACE(testing::Message() << "step " << number);
    drawn = {.step = {static_cast<uint64_t>(settings.seed), number}};
    learner.step();
    EXPECT_NEAR(learner.take_loss(), loss(weights, drawn), 5e-5);
    expect_gradients(gradients, weights, [&](const Weights& at) { return loss(at, drawn); });
  }
}

std::vector<float> scores_of(Device& device, const Model& model, const Histories& log,
                             Query query) {
  return first_stage_scores(device, model, log, {&query, 1});
}

}  // namespace hyperclr::model_tests
