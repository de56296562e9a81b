#include "apps/split_options.h"

#include <CLI/CLI.hpp>

namespace hyperclr {

void add_split_options(CLI::App& app, SplitOptions& options) {
  const auto add_part = [&](const char* name, auto& files, const char* help) {
    const auto add = [&](const std::string& file) {
      options.kind = SplitKind::given;
      files.emplace_back(file);
    };
    return app.add_option_function<std::string>(name, add, help)
        ->trigger_on_parse()
        ->type_name("LOG")
        ->group("Holding out events");
  };
  auto* valid = add_part("--valid", options.valid, "A ready-made split's validation events");
  auto* test = add_part("--test", options.test, "Its test events; LOG is then the training part");
  valid->needs(test);
  test->needs(valid);
}

}  // namespace hyperclr
