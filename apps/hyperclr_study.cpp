// Trains several variants on one split, with several seeds, and compares them.
#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "api/options.h"
#include "apps/cli/command.h"
#include "apps/cli/interrupt.h"
#include "apps/cli/progress.h"
#include "apps/cli/train_options.h"
#include "include/hyperclr/errors.h"
#include "model/base/text.h"
#include "model/study/study.h"
#include "model/study/tables.h"
#include "model/train/device_choice.h"

namespace hyperclr {
namespace {

struct StudyCommand {
  const CLI::App* typed = nullptr;
  LogSource log;
  TrainOptions options;
  std::string out;
  std::vector<std::string> compared;
  bool ablate = false;
  std::string swept;
  int32_t seeds = 3;
  bool overwrite = false;

  void add_to(CLI::App& app) {
    typed = &app;
    app.add_option("--out", out, "The folder for the runs, tables and plots")
        ->type_name("DIR")
        ->required();
    app.add_option("--compare", compared, "Models, each tested against the first")
        ->type_name("NAME,NAME")
        ->delimiter(',')
        ->allow_extra_args(false);
    app.add_flag("--ablate", ablate,
                 "The model, and the paper's three variants that each lack a part")
        ->excludes("--compare");
    app.add_option("--sweep", swept, "Values of one setting")
        ->type_name("KEY=V,V,...")
        ->excludes("--compare", "--ablate");
    app.add_option("--seeds", seeds, "Runs of each variant, counting up from --seed; 3 by default")
        ->type_name("N")
        ->check(CLI::Range(1, 1000));
    app.add_flag("--overwrite", overwrite, "Replace the runs that have other data or settings");
    app.add_flag("--resume,--no-refit")
        ->description("Accepted as in hyperclr_train; a study always does both");
    add_train_options(app, log, options,
                      "  hyperclr_study events.csv --out studies/models --compare hyperclr,sasrec\n"
                      "  hyperclr_study events.csv --out studies/parts --ablate --seeds 5\n"
                      "  hyperclr_study events.csv --out studies/dim --sweep dim=32,64,128");
    app.get_option("--model")->excludes("--compare");
  }

  study::Plan plan() const {
    const SettingOptions settings = setting_options(options);
    if (typed->count("--compare") > 0) return study::comparison(settings, compared);
    if (ablate) return study::ablation(settings);
    if (typed->count("--sweep") > 0) return study::sweep(settings, swept);
    throw UsageError("one of --compare, --ablate and --sweep is required; see --help");
  }

  study::Findings run_until_interrupted(const study::Study& study) const {
    defer_interrupts();
    try {
      return study.run(observer_of(terminal_monitor()), interrupted);
    } catch (const Stopped& stop) {
      print_note(fmt::format("hyperclr_study: {}; the same command continues", stop.what()));
      exit_by_interrupt();
    }
  }

  void run() const {
    study::StudyOptions asked{plan(), seeds, log.files, out, overwrite};
    amend_inputs(asked.request, options);
    const auto device = open_device(options.hardware.device, options.hardware.threads, print_note);
    const study::Findings findings =
        run_until_interrupted(study::Study(std::move(asked), *device, print_note));
    if (!findings.best) {
      throw std::runtime_error(fmt::format(
          "every run diverged, as {}/runs.csv shows; lower lr, and choose another --out",
          escaped(out)));
    }
    fmt::print("{}", report::markdown(study::full_table(findings)));
    print_note(fmt::format("Saved {}/report.html, with the tables and plots", escaped(out)));
  }
};

}  // namespace
}  // namespace hyperclr

// NOLINTNEXTLINE(bugprone-exception-escape): only a mistake in declaring an option throws here.
int main(int argc, char** argv) {
  return hyperclr::run_program<hyperclr::StudyCommand>(
      "hyperclr_study", "Compares models, parts of HyperCLR, or values of a setting.", argc, argv);
}
