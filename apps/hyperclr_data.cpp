// Inspects and generates interaction logs.
#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include <functional>
#include <iostream>

#include "api/options.h"
#include "apps/cli/command.h"
#include "apps/cli/log_options.h"
#include "apps/cli/split_command.h"
#include "include/hyperclr/errors.h"
#include "model/base/text.h"
#include "model/data/read/read.h"
#include "model/data/read/stats.h"
#include "model/data/read/synth.h"
#include "model/data/read/write.h"

namespace hyperclr {
namespace {

// Reads a log, and prints it in some way.
struct PrintCommand {
  const char* name;
  const char* purpose;
  void (*print)(const Log&, std::ostream&);
  const char* example;
  LogSource log;
  LogOptions options;

  CLI::App* add_to(CLI::App& app) {
    auto* command = app.add_subcommand(name, purpose);
    add_logs(*command, "LOG", log, "Log files, or - for standard input")->required();
    add_log_options(*command, options);
    command->footer(fmt::format("Example:\n  {}", example));
    return command;
  }

  void run() const { print(read_log(log, over_remembered(options), print_note), std::cout); }
};

struct SynthCommand {
  SynthOptions options;
  std::string out;

  CLI::App* add_to(CLI::App& app) {
    auto* command = app.add_subcommand("synth", "Generate a log whose order a model can learn");
    command->add_option("--users", options.users, "The number of users")->required();
    command->add_option("--items", options.items, "The number of items")->required();
    command->add_option("--events", options.events, "The number of events")->required();
    command->add_option("--seed", options.seed, "Another seed gives another log")
        ->capture_default_str();
    command->add_option("--out", out, "The CSV file to write")->type_name("FILE")->required();
    command->footer(
        "Example:\n  hyperclr_data synth --users 2000 --items 500 --events 40000 --out demo.csv");
    return command;
  }

  void run() const {
    const Log log = synthesize(options);
    save_csv(log, out);
    print_note(fmt::format("Wrote {} events of {} users and {} items to {}.",
                           log.histories.items.size(), log.user_ids.size(), log.item_ids.size(),
                           escaped(out)));
  }
};

struct DataCommand {
  PrintCommand stats{"stats", "Show what a log holds and how it is understood", write_stats,
                     "hyperclr_data stats events.csv --where event=purchase"};
  PrintCommand sequences{"sequences", "Print each user's items, oldest first", write_sequences,
                         "hyperclr_data sequences events.csv --min-count 5"};
  SplitCommand split;
  SynthCommand synth;
  std::function<void()> run = [] {
    throw UsageError("no command was given; choose stats, sequences, split or synth");
  };

  void add_to(CLI::App& app) {
    app.require_subcommand(0, 1);
    const auto offer = [&](auto& command) {
      command.add_to(app)->callback([this, &command] { run = [&command] { command.run(); }; });
    };
    offer(stats);
    offer(sequences);
    offer(split);
    offer(synth);
    app.footer(
        "Examples:\n"
        "  hyperclr_data stats events.csv\n"
        "  hyperclr_data split events.csv --out parts --split time\n"
        "  hyperclr_data synth --help");
  }
};

}  // namespace
}  // namespace hyperclr

// NOLINTNEXTLINE(bugprone-exception-escape): only a mistake in declaring an option throws here.
int main(int argc, char** argv) {
  return hyperclr::run_program<hyperclr::DataCommand>(
      "hyperclr_data", "Inspects and generates interaction logs.", argc, argv);
}
