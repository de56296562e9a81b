// Two choices of the CPU back end, each beside its alternative on one thread: the shared row body
// against a plain SIMD loop, and our register tile against oneDNN. Built for this processor.
#include <benchmark/benchmark.h>
#include <dnnl.h>
#include <hwy/highway.h>
#include <omp.h>

#include "engine/buffer.h"

namespace hyperclr {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

class Bench {
 public:
  Device& device() { return *device_; }

  Out matrix(int64_t rows, int64_t width) {
    std::vector<float> values(rows * width);
    const Random draws(buffers_.size(), Draw::weights);
    for (size_t i = 0; i < values.size(); ++i) values[i] = draws.uniform(i) - 0.5F;
    return {buffers_.emplace_back(*device_, values).data(), static_cast<int32_t>(width)};
  }

 private:
  std::unique_ptr<Device> device_ = open_cpu(1);
  std::vector<Buffer<float>> buffers_;
};

// The width is a multiple of the vector's.
void plain_layer_norm(const LayerNorm op) {
  const hn::ScalableTag<float> d;
  const auto lanes = static_cast<int>(hn::Lanes(d));
  const auto share = hn::Set(d, 1.F / static_cast<float>(op.x.width));
  for (int r = 0; r < op.rows.capacity; ++r) {
    const float* x = op.x[r];
    auto sum = hn::Zero(d);
    for (int c = 0; c < op.x.width; c += lanes) sum += hn::Load(d, x + c);
    const auto mean = hn::SumOfLanes(d, sum) * share;
    auto squares = hn::Zero(d);
    for (int c = 0; c < op.x.width; c += lanes) {
      const auto centred = hn::Load(d, x + c) - mean;
      squares = hn::MulAdd(centred, centred, squares);
    }
    const float variance = hn::GetLane(hn::SumOfLanes(d, squares) * share);
    op.inverse[r] = 1 / std::sqrt(variance + LayerNorm::kEpsilon);
    const auto scale = hn::Set(d, op.inverse[r]);
    for (int c = 0; c < op.x.width; c += lanes) {
      const auto unit = (hn::Load(d, x + c) - mean) * scale;
      hn::Store(unit, d, op.unit[r] + c);
      hn::Store(hn::MulAdd(hn::Load(d, op.gain + c), unit, hn::Load(d, op.bias + c)), d,
                op.y[r] + c);
    }
  }
}

void layer_norm(benchmark::State& state, bool team) {
  constexpr int kRows = 1536;
  const int64_t dim = state.range(0);
  Bench bench;
  const LayerNorm op{.rows = {kRows},
                     .x = bench.matrix(kRows, dim),
                     .gain = bench.matrix(1, dim).data,
                     .bias = bench.matrix(1, dim).data,
                     .y = bench.matrix(kRows, dim),
                     .unit = bench.matrix(kRows, dim),
                     .inverse = bench.matrix(kRows, 1).data};
  while (state.KeepRunning()) {
    team ? bench.device().run(op) : plain_layer_norm(op);
    benchmark::ClobberMemory();
  }
}

// All three products of a linear layer: forward, and the gradients of its input and its weights.
void linear(benchmark::State& state, bool own) {
  omp_set_num_threads(1);
  const int64_t m = state.range(0);
  const int64_t k = state.range(1);
  const int64_t n = state.range(2);
  Bench bench;
  const Rows rows{static_cast<int32_t>(m)};
  const Out x = bench.matrix(m, k), dx = bench.matrix(m, k);
  const Out w = bench.matrix(k, n), dw = bench.matrix(k, n);
  const Out y = bench.matrix(m, n);
  while (state.KeepRunning()) {
    if (own) {
      const Affine forward{rows, x, w, nullptr, {}, y};
      bench.device().run(forward);
      bench.device().run(AffineBackward{forward, y, {dx}, dw, nullptr});
    } else {
      dnnl_sgemm('N', 'N', m, n, k, 1, x.data, k, w.data, n, 0, y.data, n);
      dnnl_sgemm('N', 'T', m, k, n, 1, y.data, n, w.data, n, 0, dx.data, k);
      dnnl_sgemm('T', 'N', k, n, m, 1, x.data, k, y.data, n, 1, dw.data, n);
    }
  }
  state.counters["FLOP"] = {6. * static_cast<double>(m * k * n),
                            benchmark::Counter::kIsIterationInvariantRate};
}

void linear_shapes(benchmark::internal::Benchmark* bench) {
  bench->Args({1536, 64, 256})
      ->Args({12101, 64, 64})
      ->Args({1536, 128, 512})
      ->Args({1536, 512, 2048});
}

// NOLINTBEGIN(bugprone-throwing-static-initialization): this is how benchmarks are registered.
BENCHMARK_CAPTURE(layer_norm, team, true)->Arg(64)->Arg(128)->Arg(512);
BENCHMARK_CAPTURE(layer_norm, plain, false)->Arg(64)->Arg(128)->Arg(512);
BENCHMARK_CAPTURE(linear, own, true)->Apply(linear_shapes);
BENCHMARK_CAPTURE(linear, onednn, false)->Apply(linear_shapes);
// NOLINTEND(bugprone-throwing-static-initialization)

}  // namespace
}  // namespace hyperclr
