// For tests that run on each model of the list.
#pragma once

#include <algorithm>
#include <sstream>

#include "model/settings/presets.h"
#include "tests/model/fixtures.h"

namespace hyperclr::model_tests {

// As settings_with(), but it passes over the settings that the model does not read.
inline void assign_if_read(Settings& settings, const std::string& assignments) {
  std::istringstream words(assignments);
  for (std::string word; words >> word;) {
    if (reads(model_of(settings), word.substr(0, word.find('=')))) apply_assignment(settings, word);
  }
}

// As small_settings(), for any model.
inline Settings small_model(std::string_view name, const std::string& assignments = {}) {
  Settings settings = model_named(name).preset;
  assign_if_read(settings, kSmall + assignments);
  settings.lr.choose(0.003);
  settings.loss_scale.choose(10);
  settings.dropout.choose(0.5);
  settings.graph_max_neighbours.choose(128);
  return settings;
}

class OnDeviceWithModel : public DeviceFixture,
                          public testing::WithParamInterface<std::tuple<const char*, std::string>> {
 public:
  static std::string name(const testing::TestParamInfo<ParamType>& test) {
    std::string text = std::string(std::get<0>(test.param)) + '_' + std::get<1>(test.param);
    std::ranges::replace(text, '-', '_');
    return text;
  }

 protected:
  void SetUp() override { open(std::get<0>(GetParam())); }
  static const ModelKind& model() { return model_named(std::get<1>(GetParam())); }
};

template <class... Devices>
auto every_model_on(Devices... devices) {
  std::vector<std::string> names;
  for (const ModelKind& model : models()) names.emplace_back(model.name);
  return testing::Combine(testing::Values(devices...), testing::ValuesIn(names));
}

}  // namespace hyperclr::model_tests
