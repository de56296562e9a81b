// Our side of scripts/bench.sh. It writes the peers' inputs, or answers the requests that
// workers.py describes.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <future>
#include <iostream>

#include "api/options.h"
#include "apps/cli/command.h"
#include "apps/cli/device_options.h"
#include "apps/cli/log_options.h"
#include "bench/compare/workload.h"
#include "bench/peak.h"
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

// Measured on all threads at once, since two may share a core.
double total_peak(int32_t threads, Precision precision) {
  std::vector<std::future<double>> rates(threads);
  for (auto& rate : rates) rate = std::async(std::launch::async, peak_arithmetic, precision);
  double total = 0;
  for (auto& rate : rates) total += rate.get();
  return total;
}

class Contender {
 public:
  Contender(Device& device, const Workload& workload)
      : device_(device),
        workload_(workload),
        learner_(device, workload.settings, workload.training, workload.items) {}

  Numbers serve(const std::string& request, int32_t count) {
    if (request == "step") return {mean_seconds(count, [&] { step(); })};
    if (request == "parts") return parts(count);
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
  // Neighbouring stages that are all in the catalogue loss, or all outside it.
  struct Part {
    bool is_loss;
    std::function<void()> run;
  };

  double mean_seconds(int32_t count, const std::function<void()>& work) {
    const auto repeat = [&] {
      for (int32_t i = 0; i < count; ++i) work();
    };
    return seconds_of(device_, repeat) / count;
  }

  void step() {
    batches_.advance();
    learner_.step();
  }

  void cut_step_into_parts() {
    const auto is_loss = [](const Stage& stage) {
      return stage.name == "catalogue cross-entropy" || stage.name == "hide inputs";
    };
    const Program& program = learner_.step_program();
    for (std::span<const Stage> left = program.stages(); !left.empty();) {
      const bool loss = is_loss(left[0]);
      const std::span stages(left.begin(), std::ranges::find(left, !loss, is_loss));
      parts_.push_back({loss, device_.capture([&program, stages] {
                          for (const Stage& stage : stages) program.run(stage);
                        })});
      left = left.subspan(stages.size());
    }
    if (parts_.size() < 3) throw std::logic_error("no stage is named as the catalogue loss");
  }

  Numbers parts(int32_t count) {
    if (parts_.empty()) cut_step_into_parts();
    Numbers seconds(2);
    for (int32_t i = 0; i < count; ++i) {
      batches_.advance();
      for (const Part& part : parts_) {
        seconds[part.is_loss ? 0 : 1] += mean_seconds(1, part.run) / count;
      }
    }
    return seconds;
  }

  double rank(int32_t count) {
    if (!model_) {
      model_ = learner_.snapshot();
      model_->blend = example_blend(workload_.training, *model_);
    }
    return mean_seconds(count,
                        [&] { quality({device_, *model_}, workload_.log, workload_.queries); });
  }

  Device& device_;
  const Workload& workload_;
  Learner learner_;
  FullBatches batches_{learner_};
  std::vector<Part> parts_;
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
    settings.negatives = Settings::kAll;  // as the peers have no sampled steps
    check(settings);
    settings = choose_settings(settings, shape_of(log.histories, split));
    settings.prior_weight.choose(0.2);

    const int64_t users = std::ssize(split.valid);
    std::vector<Query> sample(std::min(users, 1 + most_scores / items));
    for (int64_t i = 0; i < std::ssize(sample); ++i) {
      sample[i] = split.valid[i * users / std::ssize(sample)];
    }
    return {std::move(log.histories), items, std::move(split.training), sample, settings};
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
      if (request == "peak") {
        answer({total_peak(count, Precision::fp32), total_peak(count, Precision::bf16)});
        continue;
      }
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
