// Inspects and generates interaction logs, and erases users from runs.
#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include <functional>
#include <iostream>

#include "api/programs/data.h"
#include "apps/cli/command.h"
#include "apps/cli/log_options.h"
#include "include/hyperclr/hyperclr.h"

namespace hyperclr {
namespace {

// Reads a log, and prints it in some way.
struct PrintCommand {
  const char* name;
  const char* purpose;
  void (*print)(const LogSource&, const LogOptions&, std::ostream&, const Note&);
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

  void run() const { print(log, options, std::cout, print_note); }
};

struct SplitCommand {
  LogSource log;
  TrainOptions options;  // how the trainer would read and split the log

  CLI::App* add_to(CLI::App& app) {
    auto* command = app.add_subcommand("split", "Write the trainer's split as three CSV files");
    add_logs(*command, "LOG", log, "Log files, or - for standard input")->required();
    add_path(*command, "--out", options.out, "The folder for train.csv, valid.csv and test.csv")
        ->type_name("DIR")
        ->required();
    command->add_flag("--overwrite", options.overwrite, "Replace files of those names");
    add_split_rule(*command, options.split);
    add_target(*command, options.target);
    add_log_options(*command, options.reading);
    command->footer(
        "Example:\n  hyperclr_data split events.csv --out parts --split time:2024-03-12");
    return command;
  }

  void run() const {
    write_split(log, options, print_note);
    print_note(fmt::format(
        "To train on it, give hyperclr_train {0}train.csv --valid {0}valid.csv --test {0}test.csv "
        "--ties file",
        (options.out / "").string()));
  }
};

struct SynthCommand {
  GeneratedLog options;

  CLI::App* add_to(CLI::App& app) {
    auto* command = app.add_subcommand("synth", "Generate a log whose order a model can learn");
    command->add_option("--users", options.users, "The number of users")->required();
    command->add_option("--items", options.items, "The number of items")->required();
    command->add_option("--events", options.events, "The number of events")->required();
    command->add_option("--seed", options.seed, "Another seed gives another log")
        ->capture_default_str();
    add_path(*command, "--out", options.out, "The CSV file to write")->required();
    command->add_flag("--overwrite", options.overwrite, "Replace a file of that name");
    command->footer(
        "Example:\n  hyperclr_data synth --users 2000 --items 500 --events 40000 --out demo.csv");
    return command;
  }

  void run() const { write_generated(options, print_note); }
};

struct ForgetCommand {
  std::string folder;
  CLI::App* command = nullptr;

  // The ids are taken as they stand, since an option would read [deleted] as a list.
  CLI::App* add_to(CLI::App& app) {
    command = app.add_subcommand("forget", "Erase the users that follow RUN, and keep them out");
    command->add_option("RUN", folder, "A folder that hyperclr_train wrote")->required();
    command->footer("Example:\n  hyperclr_data forget runs/shop 17 ann@example.com");
    return command->prefix_command();
  }

  void run() const {
    std::vector<std::string> users = command->remaining();
    const auto option = std::ranges::find_if(users, [](auto& id) { return id.starts_with("--"); });
    if (option != users.end()) {
      if (*option != "--") throw UsageError("forget has no option; write -- before such an id");
      users.erase(option);
    }
    const int64_t events = forget(folder, users, {.note = print_note});
    print_note(
        fmt::format("Events erased: {}. The shared weights may still reflect them.", events));
  }
};

struct DataCommand {
  PrintCommand stats{"stats", "Show what a log holds and how it is understood", print_stats,
                     "hyperclr_data stats events.csv --where event=purchase"};
  PrintCommand sequences{"sequences", "Print each user's items, oldest first", print_sequences,
                         "hyperclr_data sequences events.csv --min-count 5"};
  SplitCommand split;
  SynthCommand synth;
  ForgetCommand forget;
  std::function<void()> run = [] {
    throw UsageError("no command was given; choose stats, sequences, split, synth or forget");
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
    offer(forget);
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
      "hyperclr_data", "Inspects and generates interaction logs, and erases users from runs.", argc,
      argv);
}
