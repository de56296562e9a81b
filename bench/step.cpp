// Times a training step on a real log: whole, as the trainer runs it, and then op by op.
#include <fmt/format.h>

#include <algorithm>

#include "apps/command.h"
#include "apps/device_options.h"
#include "apps/log_options.h"
#include "model/auto_settings.h"
#include "model/evaluation.h"
#include "model/learner.h"
#include "model/stopwatch.h"

namespace hyperclr {
namespace {

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

struct StepBench {
  std::string file;
  std::vector<std::string> assignments;
  int32_t steps = 40;
  ReadOptions reading;
  DeviceOptions hardware;

  void add_to(CLI::App& app) {
    app.add_option("LOG", file, "A log file")->required();
    app.add_option("--set", assignments, "Changes a setting")->type_name("KEY=VALUE");
    app.add_option("--steps", steps, "Steps to time")->check(CLI::PositiveNumber);
    hardware.add_to(app);
    add_log_options(app, reading);
  }

  // Each epoch's last batch is short, so it is left out.
  template <class Body>
  void for_each_step(Learner& learner, Body body) const {
    for (int32_t done = 0; done < steps;) {
      const int32_t full = std::max(1, learner.start_epoch() - 1);
      for (int32_t step = 0; step < full && done < steps; ++step, ++done) body();
    }
  }

  static double milliseconds(Device& device, const std::function<void()>& work) {
    const Stopwatch watch;
    work();
    device.wait();
    return 1e3 * watch.seconds();
  }

  void print_ops(Device& device, Learner& learner) const {
    const Program& program = learner.step_program();
    std::map<std::string, std::vector<double>> times;
    for_each_step(learner, [&] {
      std::map<std::string, double> step;
      for (const Stage& stage : program.stages()) {
        step[stage.name] += milliseconds(device, [&] { program.run(stage); });
      }
      for (const auto& [name, time] : step) times[name].push_back(time);
    });
    std::multimap<double, std::string, std::greater<>> slowest_first;
    for (const auto& [name, samples] : times) slowest_first.emplace(median(samples), name);
    for (const auto& [time, name] : slowest_first) fmt::print("  {:<34}{:9.3f} ms\n", name, time);
  }

  void run() const {
    const Log log = read_log(std::vector<std::filesystem::path>{file}, reading, print_note);
    const Split split = split_last(log.histories);
    Settings settings;
    for (const std::string& assignment : assignments) apply_assignment(settings, assignment);
    check(settings);
    const auto device = open_device(hardware.kind, hardware.threads, print_note);
    settings = choose_settings(settings, log.histories, split, device->fastest_precision());
    Learner learner(*device, settings, split.training, static_cast<int32_t>(log.item_ids.size()));

    std::vector<double> times;
    for_each_step(learner,
                  [&] { times.push_back(milliseconds(*device, [&] { learner.step(); })); });
    fmt::print("{:<36}{:9.3f} ms (median of {}; least {:.3f})\n", "training step", median(times),
               steps, std::ranges::min(times));
    print_ops(*device, learner);
    Model model = learner.snapshot();
    model.settings.prior_weight.choose(0.2);
    fmt::print("{:<36}{:9.3f} ms\n", "ranking every user",
               milliseconds(*device, [&] { quality(*device, model, log.histories, split.valid); }));
  }
};

}  // namespace
}  // namespace hyperclr

// NOLINTNEXTLINE(bugprone-exception-escape): only a mistake in declaring an option throws here.
int main(int argc, char** argv) {
  return hyperclr::run_program<hyperclr::StepBench>("hyperclr_bench_step", "Times a training step.",
                                                    argc, argv);
}
