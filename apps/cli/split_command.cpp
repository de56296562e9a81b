#include "apps/cli/split_command.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <array>
#include <list>

#include "api/options.h"
#include "apps/cli/command.h"
#include "apps/cli/log_options.h"
#include "model/base/files.h"
#include "model/base/text.h"
#include "model/data/given_split.h"
#include "model/data/read/write.h"

namespace hyperclr {
namespace {

namespace fs = std::filesystem;

constexpr std::array kParts{std::pair{Role::training, "train.csv"},
                            std::pair{Role::valid, "valid.csv"}, std::pair{Role::test, "test.csv"}};

}  // namespace

CLI::App* SplitCommand::add_to(CLI::App& app) {
  auto* command = app.add_subcommand("split", "Write the trainer's split as three CSV files");
  add_logs(*command, "LOG", log, "Log files, or - for standard input")->required();
  command->add_option("--out", out, "The folder for train.csv, valid.csv and test.csv")
      ->type_name("DIR")
      ->required();
  command->add_flag("--overwrite", overwrite, "Replace files of those names");
  add_split_rule(*command, inputs.split);
  add_log_options(*command, inputs.reading);
  command->footer("Example:\n  hyperclr_data split events.csv --out parts --split time:2024-03-12");
  return command;
}

void SplitCommand::run() const {
  Request request;
  amend_inputs(request, inputs);
  const fs::path folder = out;
  for (const auto& [role, name] : kParts) {
    if (overwrite || !fs::exists(folder / name)) continue;
    throw std::runtime_error(fmt::format("{} exists; add --overwrite, or choose another --out",
                                         escaped((folder / name).string())));
  }
  const Dataset data = read_dataset(log, request.reading, request.splitting, print_note);

  const OutputFolder made(folder);
  std::list<StagedFile> files;
  for (const auto& part : kParts) {
    files.emplace_back(folder / part.second,
                       [&](std::ostream& file) { write_csv(part_of(data, part.first), file); });
  }
  for (StagedFile& file : files) file.commit();
  print_note(fmt::format(
      "To train on it, give hyperclr_train {0}train.csv --valid {0}valid.csv --test {0}test.csv "
      "--ties file",
      escaped((folder / "").string())));
}

}  // namespace hyperclr
