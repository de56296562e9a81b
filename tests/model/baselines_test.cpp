// The sequential baselines against their float64 references: losses, gradients and scores.
#include "tests/reference/baselines.h"

#include "include/hyperclr/errors.h"
#include "model/rank/scorer.h"
#include "model/train/learner.h"
#include "tests/model/as_reference.h"
#include "tests/model/expectations.h"
#include "tests/model/fixtures.h"
#include "tests/reference/ranking.h"

namespace hyperclr::model_tests {
namespace {

using reference::Tokens;
using reference::Weights;

struct Baseline {
  const char* name;
  const char* model;
  const char* assignments;
  // Null for those that are a Transformer.
  Dense (*logits)(const Weights&, const Tokens&, const reference::Drop&) = nullptr;

  friend std::ostream& operator<<(std::ostream& out, const Baseline& b) { return out << b.name; }
};

constexpr Baseline kBaselines[] = {
    {"sasrec", "sasrec", ""},
    {"sasrec_with_negatives", "sasrec", "negatives=7"},
    {"cl4srec", "cl4srec", "contrast.weight=0.3 contrast.temperature=2 augment.mask=0.5"},
    {"gru4rec", "gru4rec", "", reference::gru4rec},
    {"caser", "caser", "", reference::caser},
    {"caser_of_one_event", "caser", "lookback=1 dim=24", reference::caser},
    {"caser_with_negatives", "caser", "negatives=7", reference::caser},
    {"hgn", "hgn", "", reference::hgn},
    {"hgn_of_two_events", "hgn", "lookback=2 dim=24", reference::hgn},
};

using DeviceAndBaseline = std::tuple<const char*, Baseline>;

class SequentialBaseline : public DeviceFixture,
                           public testing::WithParamInterface<DeviceAndBaseline> {
 protected:
  void SetUp() override { open(std::get<0>(GetParam())); }

  Weights by_name(const std::vector<float>& values) const {
    return named(values, settings, kOddItems, log.users());
  }

  Dense transformed(const Weights& weights, const Tokens& batch, const Integers& items,
                    const reference::Masks* masks) const {
    return transformer(weights, recipe.layers, recipe.heads,
                       reference::embed(weights.at("items"), items), batch, masks);
  }

  // Without `drawn`, nothing is dropped.
  Dense logits(const Weights& weights, const Tokens& batch, const Drawn* drawn) const {
    if (baseline.logits != nullptr) {
      int site = 0;
      return baseline.logits(weights, batch, [&](const Dense& x) {
        if (drawn == nullptr) return x;
        return x * mask_of(drawn->windows, drawn->step, site++, x.width, settings.dropout);
      });
    }
    reference::Masks masks;
    if (drawn != nullptr) masks = masks_of(drawn->windows, recipe, settings.dim, drawn->step);
    return product(transformed(weights, batch, batch.items, drawn != nullptr ? &masks : nullptr),
                   transpose(weights.at("items")));
  }

  // The end of the last block runs on one row for each window, with its first token's draws.
  Dense encoded_view(const Weights& weights, const Tokens& batch, const Drawn& drawn,
                     int view) const {
    const auto& [items, last_tokens] = drawn.views[view];
    const int first_site = (view + 1) * (2 + 3 * recipe.layers);
    auto masks = masks_of(drawn.windows, recipe, settings.dim, drawn.step, first_site);
    Integers rows(items.size());
    for (const int token : last_tokens) rows[token] = token - batch.positions[token];
    auto& last = masks.blocks.back();
    last.after_attention = gather(last.after_attention, rows);
    last.after_feed_forward = gather(last.after_feed_forward, rows);
    return gather(transformed(weights, batch, items, &masks), last_tokens);
  }

  double loss(const Weights& weights, const Drawn& drawn) const {
    EXPECT_EQ(drawn.corrections.rows, is_sampled(settings) ? 1 : 0);
    const Tokens batch = tokens_of(log, drawn.windows);
    const std::vector<double> targets(settings.loss_targets, 1);
    const double next =
        next_item_loss(logits(weights, batch, &drawn), batch, targets, true, drawn.corrections);
    if (settings.model != "cl4srec") return next;
    return next + 0.3 * view_contrast(encoded_view(weights, batch, drawn, 0),
                                      encoded_view(weights, batch, drawn, 1), 2);
  }

  const Baseline baseline = std::get<1>(GetParam());
  const Settings settings = small_settings(baseline.assignments, baseline.model);
  const reference::Recipe recipe{.dropout = settings.dropout,
                                 .attention_dropout = settings.attention_dropout};
  const Histories log = odd_histories();
  const std::vector<float> first_weights = lively_weights(settings, kOddItems, log.users());
};

TEST_P(SequentialBaseline, EachLossAndGradientOfAnEpochMatchesTheReference) {
  expect_epoch(*device, settings, log, first_weights,
               [&](const Weights& at, const Drawn& drawn) { return loss(at, drawn); });
}

TEST_P(SequentialBaseline, ScoresMatchTheReference) {
  const Model model = Learner(*device, settings, log, kOddItems, first_weights).snapshot();
  const Prefixes all = every_prefix(log, settings.max_len);
  const Tokens batch = tokens_of(log, all.windows);
  const Dense expected =
      final_scores(gather(logits(by_name(first_weights), batch, nullptr), last_tokens(batch)),
                   all.histories, true, Dense(kOddItems, kOddItems), 0);
  expect_scores(*device, model, log, all.queries, expected);
}

std::string test_name(const testing::TestParamInfo<DeviceAndBaseline>& test) {
  return std::string(std::get<0>(test.param)) + '_' + std::get<1>(test.param).name;
}

INSTANTIATE_TEST_SUITE_P(, SequentialBaseline,
                         testing::Combine(testing::Values("cpu", "cuda"),
                                          testing::ValuesIn(kBaselines)),
                         test_name);

TEST(SasRec, HasNoneOfHyperClrsAdditions) {
  for (const char* model : {"sasrec", "cl4srec"}) {
    const Settings settings = small_settings("", model);
    EXPECT_EQ(settings.loss_targets, 1);
    EXPECT_EQ(settings.prior_weight, 0);
    const Weights weights = named(lively_weights(settings, 9), settings, 9);
    EXPECT_FALSE(weights.contains("block0.attention_biases"));
  }
}

TEST(Caser, RefusesCandidatesTooWideForAGpu) {
  EXPECT_THAT(
      failure_of<UsageError>([] { make_network(small_settings("dim=264", "caser"), {9, 3}); }),
      testing::HasSubstr("at most 256"));
}

}  // namespace
}  // namespace hyperclr::model_tests
