// Trains a model on a log, scores it and writes a run folder.
#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <chrono>

#include "api/programs/processes.h"
#include "apps/cli/command.h"
#include "apps/cli/interrupt.h"
#include "apps/cli/log_options.h"
#include "apps/cli/progress.h"
#include "apps/cli/score_table.h"
#include "apps/cli/train_options.h"
#include "include/hyperclr/hyperclr.h"

namespace hyperclr {
namespace {

void print_scores(const Report& metrics) {
  fmt::print("{:<15}{:>8}{:>8}{:>9}{:>8}\n", "", "HR@1", "HR@10", "NDCG@10", "MRR");
  for (const char* part : {"valid", "test"}) {
    for (const char* ranking : {"full", "sampled"}) {
      const auto at = [&](const char* name) {
        return metrics.at(fmt::format("{}/{}/{}", part, ranking, name));
      };
      fmt::print("{:<15}{:8.4f}{:8.4f}{:9.4f}{:8.4f}\n", fmt::format("{}, {}", part, ranking),
                 at("hr@1"), at("hr@10"), at("ndcg@10"), at("mrr"));
    }
  }
  const auto json = nlohmann::ordered_json::parse(metrics.json);
  print_beside_rules(json.at("test"), json.at("rules"));
  if (!json.contains("nights")) return;
  fmt::print("\nOver {}: {:.4f} ({:.4f} to {:.4f}), from {} users\n",
             counted(json["nights"]["count"], "warm start"), metrics.at("nights/ndcg@10"),
             metrics.at("nights/interval/0"), metrics.at("nights/interval/1"),
             metrics.at("nights/users"));
}

struct TrainCommand {
  LogSource log;
  TrainOptions options;
  int32_t steps = 0;
  bool profile = false;
  std::optional<TrainingGroup> group;  // it ends MPI only after a failure has been reported

  void add_to(CLI::App& app) {
    add_path(app, "--out", options.out, "The run folder to write")->type_name("RUN");
    add_train_options(app, log, options,
                      "  hyperclr_train events.csv --out runs/shop\n"
                      "  hyperclr_train events.csv --out runs/shop --resume\n"
                      "  hyperclr_train today.csv --out runs/today --init-from runs/shop\n"
                      "  hyperclr_train games.txt --format pairs --out runs/games --set dim=128");
    app.add_flag_callback(
        "--no-refit", [this] { options.refit = false; },
        "Save the scored model, without the held-out events");
    app.add_flag("--overwrite", options.overwrite, "Replace the run that the folder holds");
    app.add_flag("--force", options.force,
                 "Replace it even by a run with under a tenth of its events");
    app.add_flag("--resume", options.resume,
                 "Continue the folder's run, with the options it began with");
    add_path(app, "--init-from", options.init_from,
             "Start from an earlier run's weights and options")
        ->type_name("RUN");
    app.add_option("--steps", steps, "Only time this many training steps, and write nothing")
        ->type_name("N")
        ->check(CLI::Range(1, 1'000'000))
        ->excludes("--resume", "--init-from");
    app.add_flag("--profile", profile,
                 "Like --steps, with the time of each op; 40 steps by default")
        ->excludes("--resume", "--init-from");
  }

  void time_steps(TrainingGroup& processes) const {
    fmt::print("{}",
               processes.time_steps(log, options, steps > 0 ? steps : 40, profile, print_note));
    if (!options.out.empty()) print_note("Only steps were timed, so nothing was written to --out");
  }

  void train(TrainingGroup& processes) const {
    const auto start = std::chrono::steady_clock::now();
    const std::string folder = escaped(options.out.string());
    const TrainResult result = processes.train_to_folder(log, options, terminal_monitor());
    if (result.had_finished) return print_note(folder + " has already finished");
    if (result.metrics) print_scores(*result.metrics);
    if (!result.failure.empty()) throw NotFinite(result.failure);
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    print_note(fmt::format("Saved {} after {:.0f} s", folder, taken.count()));
  }

  void run() {
    TrainingGroup& processes = group.emplace();
    try {
      steps > 0 || profile ? time_steps(processes) : train(processes);
    } catch (const Stopped& stop) {
      print_note(fmt::format("hyperclr_train: {}; add --resume to continue", stop.what()));
      exit_by_interrupt();
    }
  }
};

}  // namespace
}  // namespace hyperclr

// NOLINTNEXTLINE(bugprone-exception-escape): only a mistake in declaring an option throws here.
int main(int argc, char** argv) {
  return hyperclr::run_program<hyperclr::TrainCommand>(
      "hyperclr_train", "Trains HyperCLR on a log of who touched what and when.", argc, argv);
}
