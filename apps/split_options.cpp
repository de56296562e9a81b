#include "apps/split_options.h"

#include <CLI/CLI.hpp>

namespace hyperclr {
namespace {

constexpr const char* kGroup = "Holding out events";

}  // namespace

CLI::Option* add_split_rule(CLI::App& app, SplitOptions& options) {
  return app
      .add_option_function<std::string>(
          "--split", [&options](const std::string& text) { options = parse_split(text); },
          "Each user's last two events (the default), or all from a date on (by default the newest "
          "tenth)")
      ->type_name("last|time[:DATE]")
      ->group(kGroup);
}

void add_split_options(CLI::App& app, SplitOptions& options) {
  CLI::Option* rule = add_split_rule(app, options);
  const auto add_part = [&](const char* name, auto& files, const char* help) {
    const auto add = [&options, &files](const std::string& file) {
      options.kind = SplitKind::given;
      files.emplace_back(file);
    };
    return app.add_option_function<std::string>(name, add, help)
        ->trigger_on_parse()
        ->excludes(rule)
        ->type_name("LOG")
        ->group(kGroup);
  };
  auto* valid = add_part("--valid", options.valid, "A ready-made split's validation events");
  auto* test = add_part("--test", options.test, "Its test events; LOG is then the training part");
  valid->needs(test);
  test->needs(valid);
}

}  // namespace hyperclr
