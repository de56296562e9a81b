// Times every op where it really runs: within a step, or a ranking, on a log of Beauty's size. Each
// stands beside the machine's measured peak. The CPU uses one thread; --device=cuda takes the GPU.
#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include "bench/op_work.h"
#include "bench/peak.h"
#include "kernels/common/op_name.h"
#include "model/data/log_shape.h"
#include "model/data/read/synth.h"
#include "model/evaluate/evaluation.h"
#include "model/rank/signals.h"
#include "model/train/step_timing.h"
#include "tests/model/watched_device.h"

namespace hyperclr {
namespace {

constexpr int kIterations = 8;

struct Peaks {
  double fp32;
  double bf16;
  double bytes;
};

// The tables of this log fit the last cache, so that is the bandwidth to compare with.
Peaks measure_peaks(Device& device) {
  if (!device.is_gpu()) {
    return {peak_arithmetic(), peak_arithmetic(Precision::bf16), peak_bandwidth(6 << 20)};
  }
  // A GPU's are those of large products, by cuBLAS in fp32 and by our own scoring in bf16, and of a
  // large copy. The factors are random, since zeros draw less power and so allow a faster clock.
  constexpr int32_t kSide = 8192;
  constexpr double kSize = double{kSide} * kSide;
  std::vector<float> values(size_t{3} * kSide * kSide);
  const Random draws(1, Draw::synth);
  for (uint32_t i = 0; i < values.size(); ++i) values[i] = draws.uniform(i) - 0.5F;
  const Buffer<float> memory(device, values);
  const Out x{memory.data(), kSide}, w = x.from_row(kSide), y = w.from_row(kSide);
  const auto rate = [&](double amount, const auto& op) {
    return peak::best_rate([&] {
      device.run(op);
      device.wait();
      return amount;
    });
  };
  Copies copy{{kSide}};
  copy.parts[0] = {{kSide}, x, {y}};
  constexpr int32_t kDepth = 512;
  const PackedItems items(device, kSide, w.columns(0, kDepth), Precision::bf16);
  const ScoreCandidates scoring{{kSide}, x.columns(0, kDepth), items.packed(), y};
  return {.fp32 = rate(2 * kSize * kSide, Affine{{kSide}, x, w, nullptr, {}, y}),
          .bf16 = rate(2 * kSize * kDepth, scoring),
          .bytes = rate(8 * kSize, copy)};
}

// A model in training, whose ops can be watched.
class Workload {
 public:
  Workload(Device& device, const Log& log, const Split& split, const Settings& settings)
      : log_(log),
        split_(split),
        watched_(device),
        learner_(watched_, settings, split.training, static_cast<int32_t>(log.item_ids.size())) {
    step();
    model_ = learner_.snapshot();
  }

  model_tests::WatchedDevice& watched() { return watched_; }
  const Program& program() const { return learner_.step_program(); }

  void step() {
    batches_.advance();
    learner_.step();
  }
  void rank() { quality({watched_, model_}, log_.histories, std::span(split_.valid).first(1024)); }

 private:
  const Log& log_;
  const Split& split_;
  model_tests::WatchedDevice watched_;
  Learner learner_;
  Model model_;
  FullBatches batches_{learner_};
};

class Bench {
 public:
  explicit Bench(std::unique_ptr<Device> device) : device_(std::move(device)) {
    benchmark::AddCustomContext("device", device_->description());
    benchmark::AddCustomContext(
        "peaks", fmt::format("fp32 {:.0f} GFLOP/s, bf16 {:.0f} GFLOP/s, copy {:.0f} GB/s",
                             peaks_.fp32 / 1e9, peaks_.bf16 / 1e9, peaks_.bytes / 1e9));
  }

  void add_all() {
    for (const int dim : {64, 128}) {
      const std::string width = fmt::format("dim={}", dim);
      add_ops(static_cast<const OpTable*>(nullptr), width);
      add_op<Affine>({width, "precision=bf16"});
      add_op<AffineBackward>({width, "precision=bf16"});
      add_op<FeedForward>({width, "precision=bf16"});
      add_op<FeedForwardBackward>({width, "precision=bf16"});
      add_op<LogSumExp>({width, "precision=bf16"});
      add_op<ScoreCandidates>({width, "precision=bf16"});
      for (const char* kernel : {"hypergraph.kernel=own", "hypergraph.kernel=cusparse"}) {
        add("hypergraph convolution", {width, kernel}, &Bench::time_hypergraph);
      }
    }
  }

 private:
  using Assignments = std::vector<std::string>;
  using Timer = void (Bench::*)(benchmark::State&, Workload&);

  template <class... Ops>
  void add_ops(const Table<Ops...>*, const std::string& width) {
    ((std::is_same_v<Ops, LibrarySegmentSum> || std::is_same_v<Ops, SelectBest>
          ? void()
          : add_op<Ops>({width})),
     ...);
  }

  template <class Op>
  void add_op(const Assignments& assignments) {
    add(name_of_op(typeid(Op)), assignments, &Bench::time_op<Op>);
  }

  void add(const std::string& name, const Assignments& assignments, Timer timer) {
    const auto run = [this, assignments, timer](benchmark::State& state) {
      if (assignments.back().ends_with("cusparse") && !device_->is_gpu()) {
        state.SkipWithError("skipped: cuSPARSE needs a GPU");
        return;
      }
      (this->*timer)(state, workload(assignments));
    };
    // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): the library owns what is registered.
    benchmark::RegisterBenchmark(fmt::format("{}/{}", name, fmt::join(assignments, "/")).c_str(),
                                 run)
        ->UseManualTime()
        ->Iterations(kIterations)
        ->Unit(benchmark::kMicrosecond);
  }

  Workload& workload(const Assignments& assignments) {
    if (assignments == current_) return *workload_;
    Settings settings{.negatives = Settings::kAll};  // the ops are timed in an exact step
    for (const std::string& assignment : assignments) apply_assignment(settings, assignment);
    current_ = assignments;
    workload_.reset();
    workload_ = std::make_unique<Workload>(
        *device_, log_, split_, choose_settings(settings, shape_of(log_.histories, split_)));
    return *workload_;
  }

  // The time of all the op's launches in one step, or in ranking 1,024 users.
  template <class Op>
  void time_op(benchmark::State& state, Workload& workload) {
    Stopwatch watch;
    double seconds = 0;
    double floor = 0;
    Work total;
    workload.watched().before<Op>([&](const Op& op) {
      const Work work = WorkOf(*device_)(op);
      total = {total.operations + work.operations, total.bytes + work.bytes};
      floor += work.operations / (work.precision == Precision::bf16 ? peaks_.bf16 : peaks_.fp32) +
               work.bytes / peaks_.bytes;
      device_->wait();
      watch = {};
    });
    workload.watched().after<Op>([&](const Op&) {
      device_->wait();
      seconds += watch.seconds();
    });
    constexpr bool kRanks = std::is_same_v<Op, PackCandidates> ||
                            std::is_same_v<Op, ScoreCandidates> ||
                            std::is_same_v<Op, FinalScores> || std::is_same_v<Op, LookUpScores>;
    while (state.KeepRunning()) {
      const double before = seconds;
      kRanks ? workload.rank() : workload.step();
      state.SetIterationTime(seconds - before);
    }
    workload.watched().before<Op>([](const Op&) {});
    workload.watched().after<Op>([](const Op&) {});
    if (seconds == 0) return state.SkipWithError("skipped: this step does not run the op");
    state.counters = {{"GFLOP/s", total.operations / seconds / 1e9},
                      {"GB/s", total.bytes / seconds / 1e9},
                      {"of peak", floor / seconds}};
  }

  // Both rounds of the forward pass.
  void time_hypergraph(benchmark::State& state, Workload& workload) {
    workload.step();  // a snapshot overwrites the batch that the stage reads
    const Program& program = workload.program();
    const Stage& stage =
        *std::ranges::find(program.stages(), "hypergraph convolution", &Stage::name);
    while (state.KeepRunning()) {
      state.SetIterationTime(seconds_of(*device_, [&] { program.run(stage); }));
    }
  }

  std::unique_ptr<Device> device_;
  Peaks peaks_ = measure_peaks(*device_);
  Log log_ = synthesize({.users = 22'363, .items = 12'101, .events = 198'502});
  Split split_ = split_last(log_.histories);
  Assignments current_;
  std::unique_ptr<Workload> workload_;
};

}  // namespace
}  // namespace hyperclr

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  const std::string_view option = argc == 2 ? argv[1] : "";
  const bool gpu = option == "--device=cuda";
  if (!gpu && option != "--device=cpu" && benchmark::ReportUnrecognizedArguments(argc, argv))
    return 2;
  hyperclr::Bench bench(gpu ? hyperclr::open_cuda() : hyperclr::open_cpu(1));
  bench.add_all();
  benchmark::RunSpecifiedBenchmarks();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
