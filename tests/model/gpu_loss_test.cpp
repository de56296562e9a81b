// The GPU's bf16 products at every dim, number by number. The op table has room for only a few.
#include <cmath>

#include "engine/buffer.h"
#include "tests/model/fixtures.h"

namespace hyperclr::model_tests {
namespace {

// Whole eighths of `scale`: bf16 holds them exactly, and fp32 their dot products.
std::vector<float> eighths(int count, float scale, uint64_t seed) {
  std::vector<float> values(count);
  const Random draws(seed, Draw::synth);
  for (int i = 0; i < count; ++i)
    values[i] = scale * (static_cast<float>(draws.below(17, i)) / 8 - 1);
  return values;
}

struct Problem {
  Device& device;
  int n;
  int m;
  int dim;
  float scale;
  std::vector<float> queries = eighths(n * dim, scale, 1);
  std::vector<float> candidates = eighths(m * dim, scale, 2);
  std::vector<float> offsets = eighths(m, 2, 3);

  static bool hidden(int q, int c) { return (q * 7 + c * c) % 5 == 0; }

  double dot(int q, int c) const {
    double sum = 0;
    for (const float *x = &queries[q * dim], *y = &candidates[c * dim], *end = x + dim; x != end;) {
      sum += *x++ * *y++;
    }
    return sum;
  }

  // The totals, the queries' gradient and the candidates', end to end.
  std::vector<float> run_loss() const {
    std::vector<Word> words(ceil_div(n, kQueryTile) * m);
    for (int q = 0; q < n; ++q) {
      for (int c = 0; c < m; ++c) words[q / 64 * m + c] |= Word{hidden(q, c)} << q % 64;
    }
    const Buffer<float> x(device, queries), y(device, candidates), b(device, offsets);
    const Buffer<Word> mask(device, words);
    const Buffer<float> out(device, n + (n + m) * dim);
    const Out dx{out.data() + n, dim};
    const Logits logits{
        {n}, {x.data(), dim}, {m}, {y.data(), dim}, b.data(), {mask.data(), m}, Precision::bf16};
    device.run(LogSumExp{logits, static_cast<float>(n), out.data(), {dx}, {dx.from_row(n)}});
    return out.read();
  }

  // A gradient may be off by the rounding of its weights: 2⁻⁸ of each term, and the total's last
  // bit.
  void check_loss(const std::vector<float>& actual) const {
    std::vector<double> wanted(actual.size()), allowed(actual.size(), 1e-20), s(m);
    for (int q = 0; q < n; ++q) {
      for (int c = 0; c < m; ++c) s[c] = hidden(q, c) ? -HUGE_VAL : dot(q, c) + offsets[c];
      const double top = *std::ranges::max_element(s);
      double total = 0;
      for (const double logit : s) total += std::exp(logit - top);
      wanted[q] = top + std::log(total);
      allowed[q] = 0x1p-22 * std::abs(wanted[q]) + 1e-5;
      for (int c = 0; c < m; ++c) {
        const double p = std::exp(s[c] - wanted[q]);
        const auto pull = [&](int row, const float* by) {
          double *sum = &wanted[n + row * dim], *error = &allowed[n + row * dim];
          for (int k = 0; k < dim; ++k) sum[k] += p * by[k];
          for (int k = 0; k < dim; ++k) error[k] += p * scale * (0x1p-8 + allowed[q]);
        };
        pull(q, &candidates[c * dim]);
        pull(n + c, &queries[q * dim]);
      }
    }
    for (size_t i = 0; i < actual.size(); ++i) {
      ASSERT_NEAR(actual[i], wanted[i], allowed[i]) << "number " << i << " at dim " << dim;
    }
  }

  void check_scores() const {
    const Buffer<float> x(device, queries), y(device, candidates), out(device, n * m);
    PackedCandidates packed{m, dim, Precision::bf16};
    const Buffer<float> memory(device, packed.size());
    packed.data = memory.data();
    device.run(PackCandidates{{y.data(), dim}, packed});
    device.run(ScoreCandidates{{n}, {x.data(), dim}, packed, {out.data(), m}});
    const std::vector<float> actual = out.read();
    for (int i = 0; i < n * m; ++i) ASSERT_EQ(actual[i], dot(i / m, i % m)) << "dim " << dim;
  }
};

using Bf16 = OnDevice;

TEST_P(Bf16, IsRightAtEveryDim) {
  for (int dim = 16; dim <= 512 && !HasFailure(); dim += 8) {
    const Problem problem{*device, 20, 37, dim, 0.5F};
    problem.check_loss(problem.run_loss());
    problem.check_scores();
  }
}

TEST_P(Bf16, IsRightAndRepeatsOverManyTiles) {
  for (const auto [n, m, dim] :
       {std::array{332, 70, 32}, {68, 900, 64}, {268, 130, 128}, {132, 70, 200}, {100, 66, 264}}) {
    const Problem problem{*device, n, m, dim, 0.5F};
    const std::vector<float> first = problem.run_loss();
    problem.check_loss(first);
    EXPECT_TRUE(problem.run_loss() == first) << "dim " << dim;
    problem.check_scores();
  }
}

TEST_P(Bf16, TakesLogitsInTheThousands) {
  const Problem problem{*device, 68, 900, 64, 32};
  problem.check_loss(problem.run_loss());
}

INSTANTIATE_TEST_SUITE_P(, Bf16, testing::Values("cuda"), OnDevice::name);

}  // namespace
}  // namespace hyperclr::model_tests
