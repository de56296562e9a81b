#pragma once

#include <vector>

#include "model/settings/settings.h"

namespace hyperclr {

// What a caller says about settings. Each may be empty, and overrides the ones before it.
struct SettingOptions {
  std::string model;
  std::string config;                    // a JSON file of settings, or a run's config.json
  std::vector<std::string> assignments;  // KEY=VALUE

  void apply_to(Settings& settings) const;
};

}  // namespace hyperclr
