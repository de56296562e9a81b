// A block owns 32 successive tokens of one head, so several short windows share a tile, and walks
// over the tiles that those tokens can reach. Scores never leave the chip. blockIdx.y is the head,
// and blockIdx.z picks 32 of its columns, and in the backward pass the gradients to compute.
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/tiles.cuh"

namespace hyperclr::cuda {
namespace {

constexpr int kTile = 32;
using Tile = Tiles<kTile>;

// A block's place in the grid, and its head's view of the op.
struct Block {
  const Attention& op;
  int32_t left;
  int32_t tokens = op.packing.tokens.size();
  int32_t top = static_cast<int32_t>(blockIdx.x) * kTile;
  int32_t end = lesser(top + kTile, tokens);
  int32_t head = static_cast<int32_t>(blockIdx.y);

  __device__ Slab slab(In matrix, Attention::Part part, int32_t first) const {
    return Slab{op.slice(matrix, head, part), tokens}.from_row(first);
  }
  __device__ bool sees(int32_t query, int32_t key) const {
    return query < tokens && key <= query && key >= op.packing.begin(query);
  }
  __device__ float score(float product, int32_t query, int32_t key) const {
    const float s = product * op.scale() + (op.biases ? op.bias(head, query, key) : 0.F);
    return op.pairs ? s + op.pair_bias(query, key) : s;
  }
  __device__ float kept(int32_t query, int32_t key) const {
    return op.dropout == 0 ? 1.F : op.kept(op.stream(query), head, query - key);
  }
  __device__ void store(const Tile::Fragment& tile, Out to, Attention::Part part) const {
    Tile::store(tile, {op.slice(to, head, part)}, tokens, top, left);
  }

  // means[i] = dy_i·y_i, for a tile of queries. A barrier must follow.
  __device__ void find_means(In dy, int32_t first, float* means) const {
    const Slab a = slab(dy, Attention::kQueries, first), b = slab(op.y, Attention::kQueries, first);
#pragma unroll
    for (int i = 0; i < Tile::kEach; ++i) {
      const int r = Tile::row(i);
      const float mean = Team<HalfWarp>::add_up(
          r < a.rows ? a.matrix.width : 0, [&](int c) { return a.matrix[r][c] * b.matrix[r][c]; });
      if (Tile::leads_row()) means[r] = mean;
    }
  }

  // Turns q·k into m P, and dy·v into dS.
  __device__ void differentiate(int32_t query, int32_t key, float mean, float& s, float& ds) const {
    if (!sees(query, key)) {
      s = ds = 0;
      return;
    }
    const float p = __expf(score(s, query, key) - op.log_totals[query][head]);
    const float m = kept(query, key);
    s = m * p;
    ds = p * (m * ds - mean);
  }
};

// Where tiles cut a window depends on the rest of the batch, and must change no bit. So sums take
// their terms in the order of the keys, and the running maximum is a power of two, which rescales
// them exactly.
struct Softmax {
  static constexpr float kLog2OfE = 1.442695041F;

  float top[Tile::kEach] = {kLowest, kLowest};  // a whole number
  float total[Tile::kEach] = {};

  __device__ static float doubled(float x, float times) {
    return ldexpf(x, static_cast<int>(fmaxf(times, -200)));
  }

  // Turns the scores into exp(score) / 2^top.
  __device__ void absorb(Tile::Fragment& scores, Tile::Fragment& sums) {
#pragma unroll
    for (int i = 0; i < Tile::kEach; ++i) {
      float most = top[i];
      for (float& s : scores.at[i]) {
        s = __fmul_rn(s, kLog2OfE);  // or the compiler might fuse it into a sum in some places only
        most = fmaxf(most, floorf(s));
      }
      most = Tile::across_row(most, Max{});
      for (float& s : scores.at[i]) {
        s = s == kImpossible ? 0 : doubled(exp2f(s - floorf(s)), floorf(s) - most);
      }
      for (float& sum : sums.at[i]) sum = doubled(sum, top[i] - most);
      total[i] = doubled(total[i], top[i] - most);
      top[i] = most;
    }
  }

  __device__ float log_total(int i) const { return (top[i] + log2f(total[i])) / kLog2OfE; }
};

__global__ void __launch_bounds__(kBlockThreads, kResidentBlocks) attend(const Attention op) {
  __shared__ Tile::Shared shared;
  const Tile tile(shared);
  const Block block{op, static_cast<int32_t>(blockIdx.z) * kTile};
  if (block.top >= block.tokens) return;

  Softmax softmax;
  Tile::Fragment y;
  for (int32_t first = op.packing.begin(block.top); first < block.end; first += kTile) {
    auto s = tile.dots(block.slab(op.qkv, Attention::kQueries, block.top),
                       block.slab(op.qkv, Attention::kKeys, first));
    const auto where_seen = [&](float otherwise, auto value) {
      Tile::for_each([&](int i, int j) {
        const int32_t query = block.top + Tile::row(i);
        const int32_t key = first + Tile::column(j);
        s.at[i][j] = block.sees(query, key) ? value(s.at[i][j], query, key) : otherwise;
      });
    };
    where_seen(kImpossible, [&](float x, int32_t q, int32_t k) { return block.score(x, q, k); });
    softmax.absorb(s, y);
    tile.add_rows(s, softmax.total);
    where_seen(0, [&](float x, int32_t q, int32_t k) { return x * block.kept(q, k); });
    tile.weigh(s, block.slab(op.qkv, Attention::kValues, first), block.left, y);
  }

  Tile::for_each([&](int i, int j) {
    const int32_t query = block.top + Tile::row(i);
    if (query >= block.tokens) return;
    y.at[i][j] /= softmax.total[i];
    if (block.left + Tile::column(j) == 0) op.log_totals[query][block.head] = softmax.log_total(i);
  });
  block.store(y, op.y, Attention::kQueries);
}

// A Word in shared memory, where a 64-bit atomic is a loop that retries. That crawls when a whole
// tile adds to one bias, as it does without times, so the halves are added one after the other.
struct SharedSum {
  unsigned low;
  unsigned high;

  __device__ void add(Word term) {
    const auto part = static_cast<unsigned>(term);
    const bool carries = atomicAdd(&low, part) + part < part;
    atomicAdd(&high, static_cast<unsigned>(term >> 32) + (carries ? 1 : 0));
  }
  __device__ Word value() const { return Word{high} << 32 | low; }
};

// dq, and the biases' sums, which gather in shared memory first.
__device__ void by_query(const AttentionGradients& task, const Block& block, const Tile& tile,
                         float* means) {
  __shared__ SharedSum bias_sums[kTimeBuckets + kLongestWindow];
  const Attention& op = task.forward;
  const int slots = block.left == 0 ? op.biases.width : 0;
  Team<WholeBlock>::spread(slots, [&](int slot) { bias_sums[slot] = {}; });
  block.find_means(task.dy, block.top, means);
  Tile::Fragment dq;
  for (int32_t first = op.packing.begin(block.top); first < block.end; first += kTile) {
    const Slab keys = block.slab(op.qkv, Attention::kKeys, first);
    auto s = tile.dots(block.slab(op.qkv, Attention::kQueries, block.top), keys);
    auto ds = tile.dots(block.slab(task.dy, Attention::kQueries, block.top),
                        block.slab(op.qkv, Attention::kValues, first));
    Tile::for_each([&](int i, int j) {
      const int32_t query = block.top + Tile::row(i);
      const int32_t key = first + Tile::column(j);
      block.differentiate(query, key, means[Tile::row(i)], s.at[i][j], ds.at[i][j]);
      if (slots > 0 && ds.at[i][j] != 0) {
        const Word term = FixedPoint::encode(ds.at[i][j]);
        bias_sums[op.time_slot(query, key)].add(term);
        bias_sums[Attention::distance_slot(query, key)].add(term);
      }
      if (op.pairs && block.left == 0 && ds.at[i][j] != 0) {
        task.dscore(block.head, query, key) = ds.at[i][j];
      }
      ds.at[i][j] *= op.scale();
    });
    tile.weigh(ds, keys, block.left, dq);
  }
  block.store(dq, task.dqkv, Attention::kQueries);
  Team<WholeBlock>::spread(slots, [&](int slot) {
    const Word sum = bias_sums[slot].value();
    if (sum != 0) atomic_add(task.bias_sums[block.head][slot], sum);
  });
}

// dk and dv
__device__ void by_key(const AttentionGradients& task, const Block& block, const Tile& tile,
                       float* means) {
  const Attention& op = task.forward;
  Tile::Fragment dk;
  Tile::Fragment dv;
  for (int32_t first = block.top; first < op.packing.end(block.end - 1); first += kTile) {
    block.find_means(task.dy, first, means);
    const Slab queries = block.slab(op.qkv, Attention::kQueries, first);
    const Slab dy = block.slab(task.dy, Attention::kQueries, first);
    auto s = tile.dots(block.slab(op.qkv, Attention::kKeys, block.top), queries);
    auto ds = tile.dots(block.slab(op.qkv, Attention::kValues, block.top), dy);
    Tile::for_each([&](int i, int j) {
      block.differentiate(first + Tile::column(j), block.top + Tile::row(i), means[Tile::column(j)],
                          s.at[i][j], ds.at[i][j]);
      ds.at[i][j] *= op.scale();
    });
    tile.weigh(ds, queries, block.left, dk);
    tile.weigh(s, dy, block.left, dv);
  }
  block.store(dk, task.dqkv, Attention::kKeys);
  block.store(dv, task.dqkv, Attention::kValues);
}

// Neither half needs the other, and a batch is too small for one alone to fill a GPU.
__global__ void __launch_bounds__(kBlockThreads, kResidentBlocks)
    attend_backward(const AttentionGradients task) {
  __shared__ Tile::Shared shared;
  __shared__ float means[kTile];
  const Tile tile(shared);
  const Block block{task.forward, static_cast<int32_t>(blockIdx.z / 2) * kTile};
  if (block.top >= block.tokens) return;
  blockIdx.z % 2 == 0 ? by_query(task, block, tile, means) : by_key(task, block, tile, means);
}

dim3 grid_of(const Attention& op) {
  const auto tiles = [](int32_t size) { return static_cast<unsigned>(ceil_div(size, kTile)); };
  return {tiles(op.packing.tokens.capacity), static_cast<unsigned>(op.heads),
          tiles(op.head_width())};
}

Uses inputs_of(const Attention& op) {
  return Uses()
      .any(op.packing, op.biases, op.times, op.draws, op.pairs)
      .own(op.packing.tokens, op.qkv);
}

}  // namespace

void run_tiles(const Attention& op, CudaDevice& device) {
  launch(device, inputs_of(op).any(op.y, op.log_totals), attend, grid_of(op), op);
}

void run_tiles(const AttentionGradients& op, CudaDevice& device) {
  dim3 grid = grid_of(op.forward);
  grid.z *= 2;
  Uses uses = inputs_of(op.forward).any(read(op.forward.y), read(op.forward.log_totals));
  launch(device, uses.any(op.dy, op.dqkv, op.bias_sums, op.dscores), attend_backward, grid, op);
}

}  // namespace hyperclr::cuda
