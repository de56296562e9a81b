// Our side of scripts/bench.sh. It writes the peers' inputs, or answers the requests that
// workers.py describes.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <iostream>

#include "api/options.h"
#include "apps/cli/command.h"
#include "apps/cli/device_options.h"
#include "apps/cli/log_options.h"
#include "bench/compare/workload.h"
#include "model/data/log_shape.h"
#include "model/data/read/synth.h"
#include "model/evaluate/evaluation.h"
#include "model/rank/signals.h"
#include "model/train/device_choice.h"
#include "model/train/step_timing.h"

namespace hyperclr {
namespace {

using Numbers = std::vector<double>;

void answer(const Numbers& numbers) {
  fmt::print("{}\n", fmt::join(numbers, " "));
  std::fflush(stdout);
}

class Contender {
 public:
  Contender(Device& device, const Workload& workload)
      : device_(device),
        workload_(workload),
        learner_(device, workload.settings, workload.training,
                 build_graphs(workload.training, workload.items, workload.settings,
                              device.host_threads()),
                 {}) {}

  Numbers serve(const std::string& request, int32_t count) {
    if (request == "step") {
      const double seconds = mean_seconds(count, [&] { run_period(); });
      return {seconds / period_};
    }
    if (request == "rank") return {rank(count)};
    if (request == "graphs") {
      return {mean_seconds(count, [&] {
        build_graphs(workload_.training, workload_.items, workload_.settings,
                     device_.host_threads());
      })};
    }
    throw std::runtime_error("unknown request: " + request);
  }

 private:
  double mean_seconds(int32_t count, const std::function<void()>& work) {
    const auto repeat = [&] {
      for (int32_t i = 0; i < count; ++i) work();
    };
    return seconds_of(device_, repeat) / count;
  }

  // An epoch's last period is short, and so are its last two batches, so they are left out.
  void run_period() {
    if (steps_left_ < period_ + 2) {
      steps_left_ = learner_.start_epoch();
      period_ = period_of(workload_.settings, steps_left_);
    }
    for (int32_t step = 0; step < period_; ++step) learner_.step();
    steps_left_ -= period_;
  }

  double rank(int32_t count) {
    if (!model_) model_ = learner_.snapshot();
    return mean_seconds(count,
                        [&] { quality({device_, *model_}, workload_.log, workload_.queries); });
  }

  Device& device_;
  const Workload& workload_;
  Learner learner_;
  int32_t period_ = 0;
  int32_t steps_left_ = 0;  // of the epoch
  std::optional<Model> model_;
};

struct Worker {
  std::filesystem::path file;
  std::optional<std::array<int32_t, 3>> shape;
  std::vector<std::string> assignments;
  std::filesystem::path inputs;
  std::filesystem::path reference;
  int64_t most_scores = INT64_MAX;
  LogOptions reading;
  Hardware hardware;

  void add_to(CLI::App& app) {
    CLI::App* source = app.add_option_group("Log")->require_option(1);
    source->add_option("--log", file, "A log file");
    source->add_option("--synth", shape, "The users, items and events of a generated log");
    app.add_option("--set", assignments, "Changes a setting")->type_name("KEY=VALUE");
    app.add_option("--export", inputs, "Writes the peers' inputs to this folder, and ends");
    app.add_option("--reference", reference, "Likewise, with fixed draws and our answers");
    app.add_option("--most-scores", most_scores, "Ranks a sample if users × items is larger")
        ->check(CLI::PositiveNumber);
    add_hardware_options(app, hardware);
    add_log_options(app, reading);
  }

  Workload load() const {
    Log log = shape ? synthesize({(*shape)[0], (*shape)[1], (*shape)[2]})
                    : read_log(file, over_remembered(reading), [](std::string_view) {});
    const auto items = static_cast<int32_t>(log.item_ids.size());
    Split split = split_last(log.histories);
    Settings settings;
    for (const std::string& assignment : assignments) apply_assignment(settings, assignment);
    check(settings);
    const int32_t filling = hardware.device == DeviceKind::cuda ? open_cuda()->filling_rows() : 0;
    settings = choose_settings(settings, shape_of(log.histories, split), Precision::fp32, filling);

    const int64_t users = std::ssize(split.valid);
    std::vector<Query> subset(std::min(users, 1 + most_scores / items));
    for (int64_t i = 0; i < std::ssize(subset); ++i) {
      subset[i] = split.valid[i * users / std::ssize(subset)];
    }
    return {std::move(log.histories), items, std::move(split.training), subset, settings};
  }

  void run() const {
    if (!reference.empty()) return export_reference(load(), reference);
    if (!inputs.empty()) {
      const Workload workload = load();
      export_inputs(workload, inputs, hardware.device == DeviceKind::cuda);
      return answer({static_cast<double>(workload.log.users()), static_cast<double>(workload.items),
                     static_cast<double>(workload.queries.size())});
    }
    const auto device = open_device(hardware.device, hardware.threads, [](std::string_view) {});
    answer({});
    std::optional<Workload> workload;
    std::optional<Contender> contender;
    std::string request;
    for (int32_t count = 0; std::cin >> request >> count;) {
      if (!contender) contender.emplace(*device, workload.emplace(load()));
      answer(contender->serve(request, count));
    }
  }
};

}  // namespace
}  // namespace hyperclr

// NOLINTNEXTLINE(bugprone-exception-escape): only a mistake in declaring an option throws here.
int main(int argc, char** argv) {
  return hyperclr::run_program<hyperclr::Worker>(
      "hyperclr_bench_worker", "Does the engine's part in scripts/bench.sh.", argc, argv);
}
