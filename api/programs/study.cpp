#include "api/programs/study.h"

#include "api/options.h"
#include "include/hyperclr/errors.h"
#include "model/base/phrase.h"
#include "model/base/text.h"
#include "model/study/study.h"
#include "model/study/tables.h"
#include "model/train/device_choice.h"

namespace hyperclr {
namespace {

study::Plan plan_of(const StudyDesign& design, const SettingOptions& settings) {
  if (design.compare) return study::comparison(settings, *design.compare);
  if (design.ablate) return study::ablation(settings);
  if (design.sweep) return study::sweep(settings, *design.sweep);
  throw UsageError(phrase("one of `compare`, `ablate=true` and `sweep` is required; see `help`"));
}

}  // namespace

std::string run_study(const LogSource& log, const StudyDesign& design, const TrainOptions& options,
                      const Monitor& monitor) {
  study::StudyOptions asked{.plan = plan_of(design, setting_options(options)),
                            .seeds = design.seeds,
                            .logs = log.files,
                            .out = options.out,
                            .overwrite = options.overwrite};
  amend_inputs(asked.request, options);
  const auto device = open_device(options.hardware.device, options.hardware.threads, monitor.note);
  const study::Study study(std::move(asked), *device, monitor.note);
  monitor.training_begins();
  const study::Results results = study.run(observer_of(monitor), monitor.should_stop);
  if (!results.best) {
    throw std::runtime_error(
        phrase("every run diverged, as {}/runs.csv shows; lower lr, and choose another `out`",
               escaped(options.out.string())));
  }
  return report::markdown(study::full_table(results));
}

}  // namespace hyperclr
