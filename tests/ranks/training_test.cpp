// Several processes score as one would, and train a whole run in step.
#include "model/data/read/synth.h"
#include "model/run/broadcast.h"
#include "model/run/model_file.h"
#include "tests/ranks/rank_fixture.h"

namespace hyperclr::model_tests {
namespace {

class Training : public OnRanks {};

TEST_P(Training, KeepsReplicasAlikeAndScoresAsOneRank) {
  Dataset data;
  if (world().leads()) {
    data.log = synthesize({.users = 25, .items = 40, .events = 200});
    data.split = split_last(data.log.histories);
  }
  broadcast(world(), data);
  const auto& [log, split] = data;

  const Settings settings = small_model(text(), "layers=1 gat.layers=1 batch_tokens=64 epochs=2");
  // Each poll waits for the other processes, as a job's does.
  const Observer observer{.wants_checkpoint = [] { return world().any(false); }};
  const Outcome outcome = train(*joined, log, split, {settings}, /*refit=*/false, observer);
  const std::string file = encode_model(outcome.model);
  EXPECT_TRUE(same_in_all_processes(std::vector(file.begin(), file.end())));

  // The shorter list leaves a process without a query.
  for (const size_t count : {split.test.size(), size_t{1}}) {
    const auto queries = std::span(split.test).first(count);
    const std::vector<Rank> shared = rank_queries({*joined, outcome.model}, log, queries);
    const std::vector<Rank> whole = rank_queries({*single, outcome.model}, log, queries);
    EXPECT_TRUE(std::ranges::equal(shared, whole, {}, &Rank::full, &Rank::full));
    EXPECT_TRUE(std::ranges::equal(shared, whole, {}, &Rank::shortlist, &Rank::shortlist));
  }
}

INSTANTIATE_TEST_SUITE_P(, Training,
                         testing::Combine(testing::Values("cpu", "cuda"),
                                          testing::Values(std::string("hyperclr"))),
                         OnDeviceWithModel::name);

}  // namespace
}  // namespace hyperclr::model_tests
