// Several processes take the steps that one would.
#include <cmath>

#include "model/train/learner.h"
#include "tests/ranks/rank_fixture.h"

namespace hyperclr::model_tests {
namespace {

void expect_close(std::span<const float> found, std::span<const float> wanted, double tolerance,
                  const std::string& name, double noise = 1e-7) {
  double size = 0;
  double error = 0;
  for (size_t i = 0; i < wanted.size(); ++i) {
    size += std::abs(wanted[i]);
    error += std::abs(wanted[i] - found[i]);
  }
  EXPECT_LE(error, tolerance * size + noise) << name;
}

class Steps : public OnRanks {
 protected:
  struct Result {
    float loss;
    OptimizerState state;
  };

  // The weights barely move, so Adam's means are a weighted sum of the steps' gradients.
  static Result take_steps(Device& device, Settings settings) {
    constexpr int32_t kOnGpu = 3;  // launched, captured and replayed; the emulator is slow
    settings.lr = 1e-7;
    const Histories& log = odd_histories();
    Learner learner(device, settings, log, kOddItems,
                    lively_weights(settings, kOddItems, log.users()));
    const int32_t steps = learner.start_epoch();
    for (int32_t s = 0; s < (device.is_gpu() ? std::min(steps, kOnGpu) : steps); ++s)
      learner.step();
    const OptimizerState lent = learner.save();
    return {learner.take_loss(), lent};
  }

  void expect_as_one_rank(const Settings& settings) const {
    const Result one = take_steps(*single, settings);
    const Result all = take_steps(*joined, settings);
    const float tolerance = settings.precision == Precision::bf16 ? 2e-2F : 2e-4F;
    EXPECT_NEAR(all.loss, one.loss, 1e-5F * one.loss);
    const auto network = make_network(settings, {kOddItems, odd_histories().users()});
    for (const auto& [name, parameter, initializer, axis] : network->parameters().entries()) {
      const auto part = [place = parameter](std::span<const float> values) {
        return values.subspan(place.offset, place.size());
      };
      expect_close(part(all.state.means), part(one.state.means), tolerance, name);
      expect_close(part(all.state.variances), part(one.state.variances), 2 * tolerance, name,
                   1e-15);
    }
    for (const auto& values : {all.state.weights, all.state.means, all.state.variances,
                               all.state.averages, all.state.stale_tables}) {
      EXPECT_TRUE(same_in_all_processes(std::vector(values.begin(), values.end())));
    }
    EXPECT_TRUE(std::ranges::equal(all.state.row_steps, one.state.row_steps));
    expect_close(all.state.stale_tables, one.state.stale_tables, tolerance, "the stale tables");
  }
};

class ModelSteps : public Steps {};

TEST_P(ModelSteps, MatchOneRank) {
  expect_as_one_rank(small_model(text(), "precision=fp32"));
  // Batches of one or two windows leave some process without any.
  expect_as_one_rank(small_model(text(), "precision=fp32 batch_tokens=6"));
}

INSTANTIATE_TEST_SUITE_P(, ModelSteps, every_model_on("cpu", "cuda"), OnDeviceWithModel::name);

class VariantSteps : public Steps {};

TEST_P(VariantSteps, MatchOneRank) { expect_as_one_rank(small_settings(text())); }

INSTANTIATE_TEST_SUITE_P(
    , VariantSteps,
    testing::Combine(testing::Values("cpu", "cuda"),
                     testing::Values("precision=fp32 contrast.weight=2",
                                     "precision=bf16 batch_tokens=7",
                                     "precision=fp32 negatives=8 sampled.refreshes=2",
                                     "precision=fp32 negatives=8 batch_tokens=6")),
    [](const auto& test) { return std::get<0>(test.param) + std::to_string(test.index); });

}  // namespace
}  // namespace hyperclr::model_tests
