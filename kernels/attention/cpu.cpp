// One task is one head of one window. Its queries go by in strips, whose scores stay in cache and
// stop at the diagonal.
#include "kernels/cpu/device.h"
#include "kernels/cpu/multiply.h"
#include "kernels/cpu/team.h"

namespace hyperclr::cpu::HYPERCLR_ISA {
namespace {

constexpr int kStrip = 4 * kTileRows;
// Neighbouring keys mostly share a time slot. They take turns among so many sums for it, so that no
// addition waits for the one before.
constexpr int kTurns = 4;

// One thread's working memory. Each row has a number for every key.
struct Work {
  Out keys;                    // [head width] transposed
  Out values;                  // [head width] transposed
  Out scores;                  // [strip]
  Out dscores;                 // [strip]
  Out dbiases;                 // [turns] a number for every bias of a head
  Matrix<int32_t> time_slots;  // [strip]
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

  void transpose_own(Attention::Part part, Out to) const {
    pack_transposed<Fp32>(own(op.qkv, part), length, to.columns(0, length));
  }

  void add_biases(int i, float* __restrict s, int32_t* __restrict slots) const {
    for (int j = 0; j <= i; ++j) slots[j] = op.time_slot(begin + i, begin + j);
    for (int j = 0; j <= i; ++j) s[j] += op.bias_of(head, slots[j], Attention::distance_slot(i, j));
  }

  // The scores of queries top .. end - 1 against keys 0 .. end - 1, and on to the end of a vector;
  // impossible past the diagonal.
  void score(int top, int end) const {
    multiply(end - top, op.head_width(), as_is(own(op.qkv).from_row(top)),
             work.keys.columns(0, round_up(end, kLanes)),
             [s = work.scores, scale = op.scale(), top](auto at, int r, auto value) {
               at.store(s[r], at.before(top + r + 1, scale * value, kImpossible));
             });
    for (int i = top; i < end; ++i) {
      float* s = work.scores[i - top];
      if (op.biases) add_biases(i, s, work.time_slots[i - top]);
      for (int j = 0; op.pairs && j <= i; ++j) s[j] += op.pair_bias(begin + i, begin + j);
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
    transpose_own(Attention::kKeys, work.keys);
    for (int top = 0; top < length; top += kStrip) {
      const int end = lesser(top + kStrip, length);
      score(top, end);
      for (int i = top; i < end; ++i) {
        float* s = work.scores[i - top];
        // Reducing over the row's own keys makes its bits independent of later tokens.
        const int keys = round_up(i + 1, kLanes);
        const float most = Team::max(keys, [&](auto at) { return at.load(s); });
        const float total = Team::sum(keys, [&](auto at) {
          const auto weight = exp(at.load(s) - most);
          at.store(s, weight);
          return weight;
        });
        op.log_totals[begin + i][head] = most + logf(total);
        Team::each(round_up(end, kLanes), [&](auto at) {
          at.store(s, at.before(keys, kept(at, i) * at.load(s) * (1 / total), 0));
        });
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
    Team::each(round_up(end, kLanes), [&](auto at) {
      const auto p = exp(at.load(s) - log_total);
      const auto m = kept(at, i);
      at.store(s, m * p);
      at.store(ds, p * (m * at.load(ds) - mean));
    });
    if (op.biases) add_to_biases(i, ds, work.time_slots[i - top]);
    for (int j = 0; op.pairs && j <= i; ++j) gradients.dscore(head, begin + i, begin + j) = ds[j];
    const float scale = op.scale();
    Team::each(round_up(end, kLanes), [&](auto at) { at.store(ds, scale * at.load(ds)); });
  }

  void add_to_biases(int i, const float* __restrict ds, const int32_t* slots) const {
    const Out sums = work.dbiases;
    for (int j = 0; j <= i; ++j) sums[j % kTurns][slots[j]] += ds[j];
    for (int j = 0; j <= i; ++j) sums[0][Attention::distance_slot(i, j)] += ds[j];
  }

  __attribute__((flatten)) void backward(const AttentionGradients& gradients,
                                         Matrix<Word> bias_sums) const {
    const In dy = own(gradients.dy);
    const int slots = op.biases ? kTimeBuckets + length : 0;
    for (int turn = 0; turn < kTurns; ++turn) {
      Team::each(round_up(slots, kLanes),
                 [&](auto at) { at.store(work.dbiases[turn], at.zero()); });
    }
    transpose_own(Attention::kKeys, work.keys);
    transpose_own(Attention::kValues, work.values);
    // The last strip goes first: it reaches every key, so it can overwrite their gradients.
    for (int top = (length - 1) / kStrip * kStrip; top >= 0; top -= kStrip) {
      const int end = lesser(top + kStrip, length);
      const int queries = end - top;
      score(top, end);
      multiply_into({work.dscores}, queries, op.head_width(), as_is(dy.from_row(top)),
                    work.values.columns(0, round_up(end, kLanes)));
      for (int i = top; i < end; ++i) differentiate_row(gradients, i, top, end);
      multiply_into({own(gradients.dqkv).from_row(top)}, queries, end, as_is(work.dscores),
                    own(op.qkv, Attention::kKeys));
      multiply_into({own(gradients.dqkv, Attention::kKeys), end < length}, end, queries,
                    transposed(work.dscores), own(op.qkv).from_row(top));
      multiply_into({own(gradients.dqkv, Attention::kValues), end < length}, end, queries,
                    transposed(work.scores), dy.from_row(top));
    }
    add_rows(work.dbiases.from_row(1).columns(0, slots), kTurns - 1, work.dbiases[0]);
    for (int slot = 0; slot < slots; ++slot) {
      bias_sums[head][slot] += FixedPoint::encode(work.dbiases[0][slot]);
    }
  }
};

// Calls body(task, share).
template <class Body>
void for_each_task(const Attention& op, CpuDevice& device, Body body) {
  const int width = op.head_width();
  const int rows = 2 * width + 2 * kStrip + kTurns;
  const int keys = round_up(kTimeBuckets + op.max_len, 16);
  auto scratch = device.scratch();
  const Out memory = scratch.matrix(device.threads() * rows, keys);
  const Matrix<int32_t> slots{scratch.take<int32_t>(device.threads() * kStrip * keys), keys};
  device.for_each_uneven_task(op.packing.windows.size() * op.heads, [&](int task, int share) {
    const Out mine = memory.from_row(share * rows);
    const Work work{.keys = mine,
                    .values = mine.from_row(width),
                    .scores = mine.from_row(2 * width),
                    .dscores = mine.from_row(2 * width + kStrip),
                    .dbiases = mine.from_row(rows - kTurns),
                    .time_slots = slots.from_row(share * kStrip)};
    const int32_t* bounds = op.packing.offsets + task / op.heads;
    body(Task{op, task % op.heads, bounds[0], bounds[1] - bounds[0], work}, share);
  });
}

}  // namespace

void run_tiles(const Attention& op, CpuDevice& device) {
  for_each_task(op, device, [](const Task& task, int) { task.forward(); });
}

// Each share has sums of its own for the biases, since threads would fight over so few numbers.
void run_tiles(const AttentionGradients& op, CpuDevice& device) {
  const int slots = op.forward.heads * op.bias_sums.width;
  const size_t size = static_cast<size_t>(device.threads()) * slots;
  auto scratch = device.scratch();
  const Matrix<Word> sums{scratch.take<Word>(size), slots};
  device.zero(sums.data, size * sizeof(Word));
  for_each_task(op.forward, device, [&](const Task& task, int share) {
    task.backward(op, {sums[share], op.bias_sums.width});
  });
  for (int share = 0; share < device.threads(); ++share) {
    for (int slot = 0; slot < slots; ++slot) op.bias_sums.data[slot] += sums[share][slot];
  }
}

}  // namespace hyperclr::cpu::HYPERCLR_ISA
