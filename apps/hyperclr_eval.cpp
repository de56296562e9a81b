// Scores a run beside the simple rules, on its held-out events or on a newer log.
#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "apps/cli/command.h"
#include "apps/cli/device_options.h"
#include "apps/cli/log_options.h"
#include "apps/cli/score_table.h"
#include "include/hyperclr/model.h"

namespace hyperclr {
namespace {

using Json = nlohmann::ordered_json;

void print_table(const Json& report) {
  fmt::print("{:<15}{:<14}{:>8}{:>12}\n", "ranking", "metric", "model", "popularity");
  for (const auto& [group, metrics] : report["model"].items()) {
    for (const auto& [name, value] : metrics.items()) {
      if (!value.is_number_float()) continue;
      fmt::print("{:<15}{:<14}{:8.4f}{:12.4f}\n", group, name, value.get<double>(),
                 report["popularity"][group][name].get<double>());
    }
  }
  print_beside_rules(report["model"], report["rules"]);
}

struct EvalCommand {
  std::string folder;
  EvaluateOptions options;
  bool as_json = false;

  void add_to(CLI::App& app) {
    app.add_option("RUN", folder, "A folder that hyperclr_train wrote")->required();
    add_logs(app, "LOG", options.log, "A newer log; without one, the run's test events are scored");
    app.add_option("--k", options.cutoffs, "The lengths of list to score; 1,5,10,20 by default")
        ->type_name("N,N")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->check(CLI::Range(1, EvaluateOptions::kLongestCutoff));
    app.add_option("--users", options.users,
                   "The most users to score; by default the run's score.users")
        ->type_name("N|all")
        ->check(CLI::Range(1, EvaluateOptions::kAllUsers).description(""))
        ->transform([](const std::string& text) {
          return CLI::detail::to_lower(text) == "all" ? std::to_string(EvaluateOptions::kAllUsers)
                                                      : text;
        });
    add_path(app, "--ranks", options.ranks_file, "Write each target's rank as CSV");
    app.add_flag("--json", as_json, "Print JSON, at full precision");
    add_hardware_options(app, options.hardware);
    add_log_options(app, options.reading);
    app.footer(
        "Examples:\n"
        "  hyperclr_eval runs/shop today.csv\n"
        "  hyperclr_eval runs/study --k 10,100 --ranks ranks.csv");
  }

  void run() const {
    const Report report = load(folder).evaluate(options, {.note = print_note});
    if (as_json) return fmt::print("{}\n", report.json);
    print_table(Json::parse(report.json));
  }
};

}  // namespace
}  // namespace hyperclr

// NOLINTNEXTLINE(bugprone-exception-escape): only a mistake in declaring an option throws here.
int main(int argc, char** argv) {
  return hyperclr::run_program<hyperclr::EvalCommand>(
      "hyperclr_eval", "Scores a run on events that it never trained on.", argc, argv);
}
