// A block owns 32 successive tokens of one head, so several short windows share a tile, and walks
// over the tiles that those tokens can reach. Scores never leave the chip. blockIdx.y is the head,
// and blockIdx.z picks 32 of its columns.
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/tiles.cuh"

namespace hyperclr::cuda {
namespace {

constexpr int kTile = 32;
using Tile = Tiles<kTile>;

// A block's place in the grid, and its head's view of the op.
struct Block {
  const Attention& op;
  int32_t tokens = op.packing.tokens.size();
  int32_t top = static_cast<int32_t>(blockIdx.x) * kTile;
  int32_t end = lesser(top + kTile, tokens);
  int32_t head = static_cast<int32_t>(blockIdx.y);
  int32_t left = static_cast<int32_t>(blockIdx.z) * kTile;

  __device__ Slab slab(In matrix, Attention::Part part, int32_t first) const {
    return Slab{op.slice(matrix, head, part), tokens}.from_row(first);
  }
  __device__ bool sees(int32_t query, int32_t key) const {
    return query < tokens && key <= query && key >= op.packing.begin(query);
  }
  __device__ float score(float product, int32_t query, int32_t key) const {
    return product * op.scale() + op.bias(head, query, key);
  }
  __device__ float kept(int32_t query, int32_t key) const {
    return op.dropout == 0 ? 1.F : op.kept(op.stream(query), head, query - key);
  }
  __device__ void store(const Tile::Fragment& tile, Out to, Attention::Part part) const {
    Tile::store(tile, {op.slice(to, head, part)}, tokens, top, left);
  }

  // Turns q·k into m P, and dy·v into dS. `means` holds dy_i·y_i.
  __device__ void differentiate(int32_t query, int32_t key, In means, float& s, float& ds) const {
    if (!sees(query, key)) {
      s = ds = 0;
      return;
    }
    const float p = __expf(score(s, query, key) - op.log_totals[query][head]);
    const float m = kept(query, key);
    s = m * p;
    ds = p * (m * ds - means[query][head]);
  }
};

__global__ void __launch_bounds__(kBlockThreads, kResidentBlocks) attend(const Attention op) {
  __shared__ Tile::Shared shared;
  const Tile tile(shared);
  const Block block{op};
  if (block.top >= block.tokens) return;

  Tile::RunningSoftmax softmax;
  Tile::Fragment y[1];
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
    where_seen(0, [&](float x, int32_t q, int32_t k) { return x * block.kept(q, k); });
    tile.weigh(s, block.slab(op.qkv, Attention::kValues, first), block.left, y[0]);
  }

  Tile::for_each([&](int i, int j) {
    const int32_t query = block.top + Tile::row(i);
    if (query >= block.tokens) return;
    y[0].at[i][j] /= softmax.total[i];
    if (block.left + Tile::column(j) == 0) {
      op.log_totals[query][block.head] = softmax.top[i] + logf(softmax.total[i]);
    }
  });
  block.store(y[0], op.y, Attention::kQueries);
}

// means[i][head] = dy_i·y_i
struct MeanGradients {
  Rows rows;
  Attention op;
  In dy;
  Out means;

  template <class Team>
  __device__ void row(Team team, int32_t i) const {
    for (int head = 0; head < op.heads; ++head) {
      const float* a = op.slice(dy, head)[i];
      const float* b = op.slice(op.y, head)[i];
      const float mean = team.add_up(op.head_width(), [&](int c) { return a[c] * b[c]; });
      team.once([&] { means[i][head] = mean; });
    }
  }
};

// dq, and the biases' sums, which gather in shared memory first.
__global__ void __launch_bounds__(kBlockThreads, kResidentBlocks)
    by_query(const AttentionGradients task, const In means) {
  __shared__ Tile::Shared shared;
  __shared__ Word bias_sums[kTimeBuckets + kLongestWindow];
  const Tile tile(shared);
  const Attention& op = task.forward;
  const Block block{op};
  if (block.top >= block.tokens) return;

  const int slots = block.left == 0 ? op.biases.width : 0;
  Team<WholeBlock>::spread(slots, [&](int slot) { bias_sums[slot] = 0; });
  Tile::Fragment dq;
  for (int32_t first = op.packing.begin(block.top); first < block.end; first += kTile) {
    const Slab keys = block.slab(op.qkv, Attention::kKeys, first);
    auto s = tile.dots(block.slab(op.qkv, Attention::kQueries, block.top), keys);
    auto ds = tile.dots(block.slab(task.dy, Attention::kQueries, block.top),
                        block.slab(op.qkv, Attention::kValues, first));
    Tile::for_each([&](int i, int j) {
      const int32_t query = block.top + Tile::row(i);
      const int32_t key = first + Tile::column(j);
      block.differentiate(query, key, means, s.at[i][j], ds.at[i][j]);
      if (slots > 0 && ds.at[i][j] != 0) {
        const Word term = FixedPoint::encode(ds.at[i][j]);
        atomic_add(bias_sums[op.time_slot(query, key)], term);
        atomic_add(bias_sums[Attention::distance_slot(query, key)], term);
      }
      ds.at[i][j] *= op.scale();
    });
    tile.weigh(ds, keys, block.left, dq);
  }
  block.store(dq, task.dqkv, Attention::kQueries);
  Team<WholeBlock>::spread(slots, [&](int slot) {
    if (bias_sums[slot] != 0) atomic_add(task.bias_sums[block.head][slot], bias_sums[slot]);
  });
}

// dk and dv
__global__ void __launch_bounds__(kBlockThreads, kResidentBlocks)
    by_key(const AttentionGradients task, const In means) {
  __shared__ Tile::Shared shared;
  const Tile tile(shared);
  const Attention& op = task.forward;
  const Block block{op};
  if (block.top >= block.tokens) return;

  Tile::Fragment dk;
  Tile::Fragment dv;
  for (int32_t first = block.top; first < op.packing.end(block.end - 1); first += kTile) {
    const Slab queries = block.slab(op.qkv, Attention::kQueries, first);
    const Slab dy = block.slab(task.dy, Attention::kQueries, first);
    auto s = tile.dots(block.slab(op.qkv, Attention::kKeys, block.top), queries);
    auto ds = tile.dots(block.slab(op.qkv, Attention::kValues, block.top), dy);
    Tile::for_each([&](int i, int j) {
      block.differentiate(first + Tile::column(j), block.top + Tile::row(i), means, s.at[i][j],
                          ds.at[i][j]);
      ds.at[i][j] *= op.scale();
    });
    tile.weigh(ds, queries, block.left, dk);
    tile.weigh(s, dy, block.left, dv);
  }
  block.store(dk, task.dqkv, Attention::kKeys);
  block.store(dv, task.dqkv, Attention::kValues);
}

dim3 grid_of(const Attention& op) {
  const auto tiles = [](int32_t size) { return static_cast<unsigned>(ceil_div(size, kTile)); };
  return {tiles(op.packing.tokens.capacity), static_cast<unsigned>(op.heads),
          tiles(op.head_width())};
}

}  // namespace

void run_tiles(const Attention& op, CudaDevice& device) { launch(device, attend, grid_of(op), op); }

void run_tiles(const AttentionGradients& op, CudaDevice& device) {
  const Rows tokens = op.forward.packing.tokens;
  auto scratch = device.scratch();
  const Out means = scratch.matrix(tokens.capacity, op.forward.heads);
  launch_rows(device, MeanGradients{tokens, op.forward, op.dy, means});
  launch(device, by_query, grid_of(op.forward), op, In(means));
  launch(device, by_key, grid_of(op.forward), op, In(means));
}

}  // namespace hyperclr::cuda
