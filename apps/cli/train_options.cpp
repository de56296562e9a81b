#include "apps/cli/train_options.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "api/programs/help.h"
#include "apps/cli/device_options.h"
#include "apps/cli/log_options.h"

namespace hyperclr {
namespace {

void add_split_options(CLI::App& app, TrainOptions& options) {
  CLI::Option* rule = add_split_rule(app, options.split);
  const auto add_part = [&](const char* name, LogSource& part, const char* help) {
    const auto add = [&part](const std::string& file) { part.files.emplace_back(file); };
    return app.add_option_function<std::string>(name, add, help)
        ->trigger_on_parse()
        ->excludes(rule)
        ->type_name("LOG")
        ->group(rule->get_group());
  };
  auto* valid = add_part("--valid", options.valid, "A ready-made split's validation events");
  auto* test = add_part("--test", options.test, "Its test events; LOG is then the training part");
  valid->needs(test);
  test->needs(valid);
  add_target(app, options.target);
}

}  // namespace

void add_train_options(CLI::App& app, LogSource& log, TrainOptions& options, const char* examples) {
  add_logs(app, "LOG", log, "Log files, or - for standard input")->required();
  app.add_option("--model", options.model, "The model to train")
      ->type_name("NAME")
      ->trigger_on_parse();
  add_path(app, "--config", options.config, "Settings as JSON, or a run's config.json");
  const auto assign = [&](const char* option, const std::string& prefix, const char* help) {
    const auto add = [&options, prefix](const std::string& text) {
      options.settings.push_back(prefix + text);
    };
    return app.add_option_function<std::string>(option, add, help)->trigger_on_parse();
  };
  assign("--set", "", "Changes a setting; may be repeated")->type_name("KEY=VALUE");
  assign("--epochs", "epochs=", "The most epochs; training stops sooner if validation stalls")
      ->type_name("N");
  assign("--seed", "seed=", "Another seed gives another model")->type_name("N");
  add_hardware_options(app, options.hardware);
  add_path(app, "--items", options.items, "Item ids and their titles, for display");
  add_split_options(app, options);
  add_log_options(app, options.reading);
  app.footer([&options, examples] {
    return fmt::format("{}\nExamples:\n{}", describe_models_and_settings(options.model), examples);
  });
}

}  // namespace hyperclr
