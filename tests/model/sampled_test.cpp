// Steps whose cost follows the batch: against the float64 reference, and the parts that plan them.
#include <cmath>
#include <numeric>
#include <set>

#include "model/data/log_shape.h"
#include "model/data/read/synth.h"
#include "model/run/model_file.h"
#include "model/train/device_choice.h"
#include "model/train/learner.h"
#include "tests/model/as_reference.h"
#include "tests/model/expectations.h"
#include "tests/model/fixtures.h"
#include "tests/model/watched_device.h"

namespace hyperclr::model_tests {
namespace {

using reference::Weights;

constexpr Variant kVariants[] = {
    {"preset", "", {}},
    {"filter_off", "filter_seen=false negatives=1000", {.filter_seen = false}},
    {"three_gat_layers", "gat.layers=3 gat.depth=3", {.gat_layers = 3, .gat_depth = 3}},
    {"no_gat", "gat.layers=0 contrast.weight=0", {.gat_layers = 0, .contrast_weight = 0}},
    {"no_hypergraph", "hypergraph.layers=0 gate=false", {.hypergraph_layers = 0, .gate = false}},
};

// What the ops of one step were given.
struct Seen {
  std::vector<Window> windows;
  Dense corrections;
  Weights weights;
  Weights gradients;
  Weights late_gradients;  // if it ended a period
};

class SampledModel : public DeviceFixture,
                     public testing::WithParamInterface<std::tuple<const char*, Variant>> {
 protected:
  void SetUp() override { open(std::get<0>(GetParam())); }

  std::vector<Seen> watch_epoch(std::vector<float>& losses) {
    std::vector<Seen> steps;
    std::vector<float> gradients;
    WatchedDevice watched(*device);
    watched.after<LoadWindows>([&](const LoadWindows& op) {
      steps.push_back({download(*device, op.windows, download(*device, op.counts, 1)[0].windows)});
    });
    watched.after<DrawSharedNegatives>(
        [&](const auto& op) { steps.back().corrections = corrections_of(*device, op); });
    watched.before<AdamUpdate>([&](const AdamUpdate& op) {
      const size_t dense = static_cast<size_t>(op.rows.capacity) * op.gradients.width;
      const size_t table = first_weights.size() - dense;
      steps.back().weights = named(download(*device, op.state.weights.data - table, table + dense),
                                   settings, kOddItems);
      gradients = download(*device, op.gradients.data, dense);
      gradients.insert(gradients.begin(), table, 0);
    });
    watched.before<UpdateRows>([&](const UpdateRows& op) {
      const auto rows = download(*device, op.named, download(*device, op.rows.count, 1)[0]);
      for (int i = 0; i < std::ssize(rows); ++i) {
        device->download(&gradients[rows[i] * settings.dim], op.gradients[i],
                         settings.dim * sizeof(float));
      }
      steps.back().gradients = named(gradients, settings, kOddItems);
    });
    watched.before<CatchUpRows>([&](const CatchUpRows& op) {
      if (!op.late_gradients) return;
      const auto late = download(*device, op.late_gradients.data, kOddItems * settings.dim);
      Dense& items = steps.back().late_gradients["items"] = Dense(kOddItems, settings.dim);
      items.values.assign(late.begin(), late.end());
    });
    Learner learner(watched, settings, log, kOddItems, first_weights);
    for (int32_t left = learner.start_epoch(); left > 0; --left) {
      learner.step();
      losses.push_back(learner.take_loss());
    }
    return steps;
  }

  const Variant variant = std::get<1>(GetParam());
  const Settings settings = small_settings(
      std::string("negatives=7 batch_tokens=12 sampled.refreshes=2 ") + variant.assignments);
  const std::vector<float> first_weights = lively_weights(settings, kOddItems);
  const Histories log = odd_histories();
  const reference::HyperClr truth{variant.recipe, kOddItems, lists_of(log)};
};

TEST_P(SampledModel, EveryStepOfAnEpochMatchesTheReference) {
  std::vector<float> losses;
  const std::vector<Seen> steps = watch_epoch(losses);
  const auto count = static_cast<int>(steps.size());
  ASSERT_GE(count, 3);
  const auto step = [&](int number) { return Step{static_cast<uint64_t>(settings.seed), number}; };
  const auto loss_of = [&](int number, const Weights& weights, const reference::Stale& stale) {
    const Seen& seen = steps[number];
    return truth.sampled_loss(weights, stale, seen.corrections,
                              tokens_of(log, seen.windows, step(number), 0.2),
                              drawn_views(truth.item_graph(), 2, step(number)),
                              masks_of(seen.windows, variant.recipe, settings.dim, step(number)));
  };
  for (const auto& period : {std::pair(0, (count + 1) / 2), {(count + 1) / 2, count}}) {
    const int first = period.first, end = period.second;
    Integers users;
    for (int number = first; number < end; ++number) {
      for (const Window& window : steps[number].windows)
        users.push_back(static_cast<int32_t>(window.user));
    }
    const auto drawn = drawn_views(truth.item_graph(), 8, step(first))[0];
    const reference::Stale stale = truth.stale_tables(steps[first].weights, users, drawn);
    for (int number = first; number < end; ++number) {
      SCOPED_TRACE(testing::Message() << "step " << number);
      const auto loss = [&](const Weights& at) { return loss_of(number, at, stale); };
      EXPECT_NEAR(losses[number], loss(steps[number].weights), 5e-5);
      expect_gradients(steps[number].gradients, steps[number].weights, loss);
    }
    // The late gradient is that of the period's losses, by way of the hypergraph's table alone.
    const Weights& late = steps[end - 1].late_gradients;
    ASSERT_EQ(late.size(), variant.recipe.hypergraph_layers > 0 ? 1 : 0);
    expect_gradients(late, steps[first].weights, [&](const Weights& at) {
      const reference::Stale moved{truth.stale_tables(at, users, drawn).rounds, stale.gat_layers};
      double total = 0;
      for (int n = first; n < end; ++n) total += loss_of(n, steps[n].weights, moved);
      return total;
    });
  }
}

INSTANTIATE_TEST_SUITE_P(
    , SampledModel, testing::Combine(testing::Values("cpu", "cuda"), testing::ValuesIn(kVariants)),
    [](const auto& test) {
      return std::string(std::get<0>(test.param)) + '_' + std::get<1>(test.param).name;
    });

// So many weights that the steps give their pages back for the tables.
TEST(Sampled, StepsGoOnUnchangedAfterLargeTablesWereMade) {
  const auto cpu = open_cpu(1);
  const auto trained = [&](bool tabulates) {
    Learner learner(*cpu, small_settings("negatives=7 sampled.refreshes=1 dim=64"), odd_histories(),
                    1 << 17);
    for (int32_t epoch = 1; epoch <= 2; ++epoch) {
      for (int32_t left = learner.start_epoch(epoch); left > 0; --left) learner.step();
      if (tabulates && epoch == 1) learner.on_device();
    }
    return learner.weights();
  };
  EXPECT_TRUE(trained(true) == trained(false));
}

std::string trained_bytes(Device& device, const std::string& assignments = {}) {
  Learner learner(device, small_settings("negatives=7 sampled.refreshes=2 " + assignments),
                  odd_histories(), kOddItems);
  for (int32_t epoch = 1; epoch <= 2; ++epoch) {
    for (int32_t left = learner.start_epoch(epoch); left > 0; --left) learner.step();
    learner.snapshot();
  }
  return encode_model(learner.snapshot());
}

using SampledSteps = OnDevice;

TEST_P(SampledSteps, GiveTheSameBytesHoweverTheyAreLaunched) {
  const std::string bytes = trained_bytes(*device);
  EXPECT_TRUE(bytes == (device->is_gpu() ? trained_bytes(*device, "cuda.graph=false")
                                         : trained_bytes(*open_cpu(3))));
}

TEST_P(SampledSteps, PassTheComparisonWithTheCpu) {
  EXPECT_NO_THROW(compare_devices(*open_cpu(1), *device, settings_with("dim=16 negatives=2048")));
  WatchedDevice faulty(*device);
  faulty.after<ListSources>([&](const ListSources& op) { faulty.nudge(op.y.data, 1); });
  EXPECT_THAT(failure_of([&] {
                compare_devices(*open_cpu(1), faulty, settings_with("dim=16 negatives=2048"));
              }),
              testing::HasSubstr("list sources"));
}

INSTANTIATE_TEST_SUITE_P(, SampledSteps, testing::Values("cpu", "cuda"), OnDevice::name);

// Two stages name whole tables as their outputs, of which they change the step's rows.
TEST(Sampled, NoOutputOfAStepGrowsWithTheCatalogue) {
  const auto cpu = open_cpu(1);
  const auto capacities = [&](int32_t items) {
    const Learner learner(*cpu, small_settings("negatives=7"), odd_histories(), items);
    std::vector<int64_t> sizes;
    for (const Stage& stage : learner.step_program().stages()) {
      if (stage.name == "adam" || stage.name == "collect gradient") continue;
      for (const auto& output : stage.outputs)
        sizes.push_back(int64_t{output.rows.capacity} * output.width);
    }
    return sizes;
  };
  EXPECT_EQ(capacities(1000), capacities(20'000));
}

TEST(Sampled, StrataPartitionTheCatalogueAndFavourPopularItems) {
  const Log log = synthesize({.users = 300, .items = 400, .events = 9000});
  Integers events(500);
  for (const int32_t item : log.histories.items) ++events[item];
  Integers all(events.size());
  std::iota(all.begin(), all.end(), 0);
  for (const int32_t count : {1, 2, 64, 499, 500, 2048}) {
    const ItemStrata strata = stratify(log.histories, 500, count);
    ASSERT_EQ(std::ssize(strata.starts), std::min(count, 500) + 1);
    EXPECT_THAT(strata.items, testing::UnorderedElementsAreArray(all));
    EXPECT_EQ(std::ranges::adjacent_find(strata.starts, std::greater_equal{}), strata.starts.end());
    EXPECT_EQ(strata.starts.back(), 500);
    EXPECT_TRUE(
        std::ranges::is_sorted(strata.items, std::greater{}, [&](int i) { return events[i]; }));
  }
  const std::vector<int32_t> starts = stratify(log.histories, 500, 64).starts;
  EXPECT_LT(5 * starts[1], starts[64] - starts[63]);
}

// Else each period would hide the hyperedge of every user with a long history.
TEST(Sampled, AUsersWindowsFallIntoFewPeriods) {
  constexpr int kPeriods = 16;
  std::vector<Window> windows = training_windows(histories_of(Lists(400, Integers(201))), 2);
  shuffle(windows, Random(1, Draw::shuffle), kPeriods);
  std::set<std::pair<int32_t, size_t>> visits;
  for (size_t w = 0; w < windows.size(); ++w) {
    visits.emplace(windows[w].user, w * kPeriods / windows.size());
  }
  EXPECT_LT(visits.size(), 400 * 2.2);
}

TEST(Sampled, IsTheDefaultAndForBaselinesStartsOnLargeLogs) {
  const auto negatives = [](int32_t items, const std::string& assignments, const char* model) {
    Integers history(items);
    std::iota(history.begin(), history.end(), 0);
    const Histories log = histories_of({history});
    return choose_settings(settings_with(assignments, model), shape_of(log, split_last(log)))
        .negatives.value;
  };
  EXPECT_EQ(negatives(100, "", "hyperclr"), 1024);
  EXPECT_EQ(negatives(170'000, "", "sasrec"), Settings::kAll);
  EXPECT_EQ(negatives(180'000, "", "hyperclr"), 2048);
  EXPECT_EQ(negatives(180'000, "negatives=all", "hyperclr"), Settings::kAll);
  EXPECT_EQ(negatives(180'000, "negatives=auto", "hyperclr-paper"), Settings::kAll);
  EXPECT_EQ(negatives(180'000, "negatives=auto", "lightgcn"), Settings::kAll);
  EXPECT_EQ(negatives(180'000, "", "sasrec"), 2048);
}

}  // namespace
}  // namespace hyperclr::model_tests
