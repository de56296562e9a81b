// What a study compares.
#pragma once

#include <span>

#include "model/run/setting_options.h"

namespace hyperclr::study {

struct Variant {
  std::string name;   // also of its folder
  Settings settings;  // with the first seed
};

struct Plan {
  std::string title;
  std::string summary;
  std::string swept_key;  // empty unless the variants are values of one setting
  std::vector<Variant> variants;
};

// These throw a UsageError unless every variant's settings are valid, and no two are the same.

// An assignment holds for each model that reads its setting.
Plan comparison(const SettingOptions& options, std::span<const std::string> models);
// The whole model, and the three variants of the paper's Table 3.
Plan ablation(const SettingOptions& options);
// Takes "KEY=V,V,...".
Plan sweep(const SettingOptions& options, std::string_view values);

}  // namespace hyperclr::study
