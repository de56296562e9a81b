// One task is one head of one window. Its queries go by in strips, whose scores stay in cache and
// stop at the diagonal.
#include <atomic>

#include "kernels/cpu/device.h"
#include "kernels/cpu/multiply.h"
#include "kernels/cpu/team.h"

namespace hyperclr::cpu::HYPERCLR_ISA {
namespace {

constexpr int kStrip = 4 * kTileRows;

// One thread's working memory. Each row has a number for every key.
struct Work {
  Out keys;     // [head width] transposed
  Out values;   // [head width] transposed
  Out scores;   // [strip]
  Out dscores;  // [strip]
  Out dbiases;  // [1] a number for every bias of a head
};

struct Task {
  const Attention& op;
  int32_t head;
  int32_t begin;
  int32_t length;
  Work work;

  template <class T>
  Matrix<T> own(Matrix<T> matrix, Attention::Part part = Attention::kQueries) const {
    return op.slice(matrix, head, part).from_row(begin);
  }

  // The scores of queries top .. end - 1 against keys 0 .. end - 1; impossible past the diagonal.
  void score(int top, int end) const {
    multiply_into({work.scores}, end - top, op.head_width(), as_is(own(op.qkv).from_row(top)),
                  work.keys.columns(0, end));
    const float scale = op.scale();
    for (int i = top; i < end; ++i) {
      float* s = work.scores[i - top];
      if (op.biases) {
        for (int j = 0; j <= i; ++j) s[j] = scale * s[j] + op.bias(head, begin + i, begin + j);
      } else {
        for (int j = 0; j <= i; ++j) s[j] *= scale;
      }
      for (int j = 0; op.pairs && j <= i; ++j) s[j] += op.pair_bias(begin + i, begin + j);
      for (int j = i + 1; j < end; ++j) s[j] = kImpossible;
    }
  }

  // m_ij. Lanes past the diagonal get some finite factor, and meet a probability of 0.
  template <class At>
  auto kept(At at, int i) const {
    if (op.dropout == 0) return at.zero() + 1.F;
    const Random stream = op.stream(begin + i);
    return at.make([&](int j) { return op.kept(stream, head, i - j); });
  }

  __attribute__((flatten)) void forward() const {
    transpose(own(op.qkv, Attention::kKeys), length, work.keys);
    for (int top = 0; top < length; top += kStrip) {
      const int end = lesser(top + kStrip, length);
      score(top, end);
      for (int i = top; i < end; ++i) {
        float* s = work.scores[i - top];
        // Reducing over the row's own keys makes its bits independent of later tokens.
        const float most = Team::max(i + 1, [&](auto at) { return at.load(s); });
        const float total = Team::sum(i + 1, [&](auto at) { return exp(at.load(s) - most); });
        const float log_total = most + logf(total);
        op.log_totals[begin + i][head] = log_total;
        Team::each(end, [&](auto at) { at.store(s, kept(at, i) * exp(at.load(s) - log_total)); });
      }
      multiply_into({own(op.y).from_row(top)}, end - top, end, as_is(work.scores),
                    own(op.qkv, Attention::kValues));
    }
  }

  // Turns row i of the strip's scores into m P, and of its dscores from dy·v into dS / √width.
  void differentiate_row(const AttentionGradients& gradients, int i, int top, int end) const {
    float* s = work.scores[i - top];
    float* ds = work.dscores[i - top];
    const float mean = dot(Team{}, own(gradients.dy)[i], own(op.y)[i], op.head_width());
    const float log_total = op.log_totals[begin + i][head];
    Team::each(end, [&](auto at) {
      const auto p = exp(at.load(s) - log_total);
      const auto m = kept(at, i);
      at.store(s, m * p);
      at.store(ds, p * (m * at.load(ds) - mean));
    });
    for (int j = 0; op.biases && j <= i; ++j) {
      work.dbiases.data[op.time_slot(begin + i, begin + j)] += ds[j];
      work.dbiases.data[Attention::distance_slot(i, j)] += ds[j];
    }
    for (int j = 0; op.pairs && j <= i; ++j) gradients.dscore(head, begin + i, begin + j) = ds[j];
    const float scale = op.scale();
    for (int j = 0; j <= i; ++j) ds[j] *= scale;
  }

  __attribute__((flatten)) void backward(const AttentionGradients& gradients) const {
    const In dy = own(gradients.dy);
    const int slots = op.biases ? kTimeBuckets + length : 0;
    for (int slot = 0; slot < slots; ++slot) work.dbiases.data[slot] = 0;
    transpose(own(op.qkv, Attention::kKeys), length, work.keys);
    transpose(own(op.qkv, Attention::kValues), length, work.values);
    // The last strip goes first: it reaches every key, so it can overwrite their gradients.
    for (int top = (length - 1) / kStrip * kStrip; top >= 0; top -= kStrip) {
      const int end = lesser(top + kStrip, length);
      const int queries = end - top;
      score(top, end);
      multiply_into({work.dscores}, queries, op.head_width(), as_is(dy.from_row(top)),
                    work.values.columns(0, end));
      for (int i = top; i < end; ++i) differentiate_row(gradients, i, top, end);
      multiply_into({own(gradients.dqkv).from_row(top)}, queries, end, as_is(work.dscores),
                    own(op.qkv, Attention::kKeys));
      multiply_into({own(gradients.dqkv, Attention::kKeys), end < length}, end, queries,
                    transposed(work.dscores), own(op.qkv).from_row(top));
      multiply_into({own(gradients.dqkv, Attention::kValues), end < length}, end, queries,
                    transposed(work.scores), dy.from_row(top));
    }
    for (int slot = 0; slot < slots; ++slot) {
      const float sum = work.dbiases.data[slot];
      if (sum != 0) atomic_add(gradients.bias_sums[head][slot], FixedPoint::encode(sum));
    }
  }
};

template <class Body>
void for_each_task(const Attention& op, CpuDevice& device, Body body) {
  const int width = op.head_width();
  const int rows = 2 * width + 2 * kStrip + 1;
  auto scratch = device.scratch();
  const Out memory =
      scratch.matrix(device.threads() * rows, round_up(kTimeBuckets + op.max_len, 16));
  const int tasks = op.packing.windows.size() * op.heads;
  // Windows differ in length, so a share takes the next few tasks whenever it is free.
  const int few = greater(1, tasks / (8 * device.threads()));
  std::atomic<int> next = 0;
  device.for_each_share([&](int share) {
    const Out mine = memory.from_row(share * rows);
    const Work work{mine, mine.from_row(width), mine.from_row(2 * width),
                    mine.from_row(2 * width + kStrip), mine.from_row(rows - 1)};
    for (int first = next.fetch_add(few); first < tasks; first = next.fetch_add(few)) {
      for (int task = first; task < lesser(first + few, tasks); ++task) {
        const int32_t* bounds = op.packing.offsets + task / op.heads;
        body(Task{op, task % op.heads, bounds[0], bounds[1] - bounds[0], work});
      }
    }
  });
}

}  // namespace

void run_tiles(const Attention& op, CpuDevice& device) {
  for_each_task(op, device, [](const Task& task) { task.forward(); });
}

void run_tiles(const AttentionGradients& op, CpuDevice& device) {
  for_each_task(op.forward, device, [&](const Task& task) { task.backward(op); });
}

}  // namespace hyperclr::cpu::HYPERCLR_ISA
