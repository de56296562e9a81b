// Trains a model on a log, scores it and writes a run folder.
#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "apps/command.h"
#include "apps/device_options.h"
#include "apps/log_options.h"
#include "apps/progress.h"
#include "model/io/text.h"
#include "model/networks/network.h"
#include "model/run/folder.h"

namespace hyperclr {
namespace {

void print_scores(const Outcome::Scores& scores) {
  fmt::print("{:<15}{:>8}{:>8}{:>9}{:>8}\n", "", "HR@1", "HR@10", "NDCG@10", "MRR");
  const auto print = [](const char* name, const Metrics& m) {
    fmt::print("{:<15}{:8.4f}{:8.4f}{:9.4f}{:8.4f}\n", name, m.hr(1), m.hr(10), m.ndcg(10),
               m.mrr());
  };
  print("valid, full", scores.valid.full);
  print("valid, sampled", scores.valid.sampled);
  print("test, full", scores.test.full);
  print("test, sampled", scores.test.sampled);
}

struct TrainCommand {
  std::vector<std::string> logs;
  std::string out;
  std::string config;
  std::vector<std::string> assignments;
  bool no_refit = false;
  bool overwrite = false;
  ReadOptions reading;
  DeviceOptions hardware;

  void add_to(CLI::App& app) {
    app.add_option("LOG", logs, "Log files, plain or gzip")->required();
    app.add_option("--out", out, "The run folder to write")->type_name("RUN")->required();
    app.add_option("--model", "The model to train")
        ->type_name("NAME")
        ->check(CLI::IsMember({kModelName}));
    app.add_option("--config", config, "Settings as JSON, or a run's config.json")
        ->type_name("FILE");
    const auto assign = [&](const char* option, const std::string& prefix, const char* help) {
      const auto add = [this, prefix](const std::string& text) {
        assignments.push_back(prefix + text);
      };
      return app.add_option_function<std::string>(option, add, help)->trigger_on_parse();
    };
    assign("--set", "", "Changes a setting; may be repeated")->type_name("KEY=VALUE");
    assign("--epochs", "epochs=", "The most epochs; training stops sooner if validation stalls")
        ->type_name("N");
    assign("--seed", "seed=", "Another seed gives another model")->type_name("N");
    hardware.add_to(app);
    app.add_flag("--no-refit", no_refit, "Save the scored model, without the held-out events");
    app.add_flag("--overwrite", overwrite, "Replace the run that the folder holds");
    add_log_options(app, reading);
    app.footer("Settings:\n" + describe_settings() +
               "\nExamples:\n"
               "  hyperclr_train events.csv --out runs/shop\n"
               "  hyperclr_train games.txt --format pairs --out runs/games --set dim=128");
  }

  Settings settings() const {
    Settings chosen;
    if (!config.empty()) apply_file(chosen, config);
    for (const std::string& assignment : assignments) apply_assignment(chosen, assignment);
    check(chosen);
    return chosen;
  }

  void run() const {
    const Stopwatch watch;
    const Settings chosen = settings();
    const RunWriter writer(out, overwrite);
    const Log log =
        read_log(std::vector<std::filesystem::path>(logs.begin(), logs.end()), reading, print_note);
    const double load_seconds = watch.seconds();
    print_note(fmt::format("Log: {} users, {} items, {} events", log.user_ids.size(),
                           log.item_ids.size(), log.histories.items.size()));

    const auto device = open_device(hardware.kind, hardware.threads, print_note);
    const Outcome outcome = train(*device, log, chosen, !no_refit, ProgressDisplay().observer());
    writer.save(log, outcome,
                {device->is_gpu(), device->description(), load_seconds, watch.seconds()});
    if (outcome.scores) print_scores(*outcome.scores);
    if (!outcome.failure.empty()) {
      throw std::runtime_error(fmt::format("{} in {}", outcome.failure, escaped(out)));
    }
    print_note(fmt::format("Saved {} after {:.0f} s", escaped(out), watch.seconds()));
  }
};

}  // namespace
}  // namespace hyperclr

// NOLINTNEXTLINE(bugprone-exception-escape): only a mistake in declaring an option throws here.
int main(int argc, char** argv) {
  return hyperclr::run_program<hyperclr::TrainCommand>(
      "hyperclr_train", "Trains HyperCLR on a log of who touched what and when.", argc, argv);
}
