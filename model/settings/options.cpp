#include "model/settings/options.h"

#include <fmt/format.h>

#include "include/hyperclr/errors.h"
#include "model/base/text.h"
#include "model/networks/models.h"

namespace hyperclr {

void SettingOptions::apply_to(Settings& settings) const {
  if (!model.empty()) select_model(settings, model);
  if (!config.empty()) apply_file(settings, config);
  if (!model.empty() && model_named(model).name != settings.model) {
    throw UsageError(fmt::format("{} is for the model {}; leave out --model or --config",
                                 escaped(config), settings.model));
  }
  for (const std::string& text : assignments) apply_assignment(settings, text);
}

}  // namespace hyperclr
