// Trains several variants on one split, with several seeds, and compares them.
#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "api/programs/study.h"
#include "apps/cli/command.h"
#include "apps/cli/interrupt.h"
#include "apps/cli/log_options.h"
#include "apps/cli/progress.h"
#include "apps/cli/train_options.h"
#include "include/hyperclr/hyperclr.h"

namespace hyperclr {
namespace {

struct StudyCommand {
  LogSource log;
  StudyDesign design;
  TrainOptions options;

  void add_to(CLI::App& app) {
    add_path(app, "--out", options.out, "The folder for the runs, tables and plots")
        ->type_name("DIR")
        ->required();
    app.add_option_function<std::vector<std::string>>(
           "--compare", [this](const std::vector<std::string>& models) { design.compare = models; },
           "Models, each tested against the first")
        ->type_name("NAME,NAME")
        ->delimiter(',')
        ->allow_extra_args(false);
    app.add_flag("--ablate", design.ablate,
                 "The model, and the paper's three variants that each lack a part")
        ->excludes("--compare");
    app.add_option_function<std::string>(
           "--sweep", [this](const std::string& values) { design.sweep = values; },
           "Values of one setting")
        ->type_name("KEY=V,V,...")
        ->excludes("--compare", "--ablate");
    app.add_option("--seeds", design.seeds,
                   "Runs of each variant, counting up from --seed; 3 by default")
        ->type_name("N")
        ->check(CLI::Range(1, 1000));
    app.add_flag("--overwrite", options.overwrite,
                 "Replace the runs that have other data or settings");
    app.add_flag("--resume,--no-refit")
        ->description("Accepted as in hyperclr_train; a study always does both");
    add_train_options(app, log, options,
                      "  hyperclr_study events.csv --out studies/models --compare hyperclr,sasrec\n"
                      "  hyperclr_study events.csv --out studies/parts --ablate --seeds 5\n"
                      "  hyperclr_study events.csv --out studies/dim --sweep dim=32,64,128");
    app.get_option("--model")->excludes("--compare");
  }

  void run() const {
    try {
      fmt::print("{}", run_study(log, design, options, terminal_monitor()));
    } catch (const Stopped& stop) {
      print_note(fmt::format("hyperclr_study: {}; the same command continues", stop.what()));
      exit_by_interrupt();
    }
    print_note(
        fmt::format("Saved {}/report.html, with the tables and plots", options.out.string()));
  }
};

}  // namespace
}  // namespace hyperclr

// NOLINTNEXTLINE(bugprone-exception-escape): only a mistake in declaring an option throws here.
int main(int argc, char** argv) {
  return hyperclr::run_program<hyperclr::StudyCommand>(
      "hyperclr_study", "Compares models, parts of HyperCLR, or values of a setting.", argc, argv);
}
