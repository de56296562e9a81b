// Prints recommendations from a run folder.
#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include <utility>

#include "api/programs/answer_text.h"
#include "api/programs/help.h"
#include "apps/cli/command.h"
#include "apps/cli/device_options.h"
#include "apps/cli/list_options.h"
#include "apps/cli/log_options.h"
#include "include/hyperclr/errors.h"

namespace hyperclr {
namespace {

struct RecommendCommand {
  static constexpr int kMostArguments = 1'000'000;

  std::string folder;
  RecommendRequest request;
  LogSource histories;
  bool all = false;
  std::optional<std::string> similar;
  bool json = false;
  LogOptions reading;
  LoadOptions loading;

  void add_to(CLI::App& app) {
    app.add_option("RUN", folder, "A folder that hyperclr_train wrote")->required();
    auto* who = app.add_option_group("What to recommend for")->require_option();
    auto* user = who->add_option_function<std::string>(
        "--user", [this](const std::string& id) { request.user = id; }, "One user of the log");
    auto* history = who->add_option("--history", request.history,
                                    "Items, oldest first; after the events of any --user");
    auto* logs = add_logs(*who, "--histories", histories, "Every user of another log");
    auto* everyone = who->add_flag("--all", all, "Every user of the run's log");
    auto* item = who->add_option_function<std::string>(
        "--similar", [this](const std::string& id) { similar = id; },
        "The items most like this one");
    auto* basket = who->add_option("--together", request.together, "What else goes in this basket");
    user->type_name("ID");
    // An unbounded list would be taken apart again, and the id [1] would become 1.
    for (auto* ids : {history, basket}) {
      ids->type_name("ID...")->expected(1, kMostArguments)->allow_extra_args(false);
    }
    logs->type_name("LOG")->excludes(user, history);
    everyone->excludes(user, history, logs);
    item->type_name("ID")->excludes(user, history, logs, everyone);
    basket->excludes(user, history, logs, everyone, item);
    request.list.repeat_unknown = true;

    app.add_option("-k", request.list.k, "The length of each list")
        ->check(CLI::Range(1, INT32_MAX))
        ->capture_default_str();
    add_list_files(app, loading);
    add_choice(app, "--seen", request.list.seen,
               {{"keep", SeenItems::keep}, {"drop", SeenItems::drop}},
               "The history's own items; by default, as the run's filter_seen says")
        ->excludes(item, basket);
    app.add_flag("--json", json, "Print a JSON object a line, instead of CSV");
    add_hardware_options(app, loading.hardware);
    add_log_options(app, reading);
    app.footer(
        "The options for reading logs apply to --histories, and default to the run's own.\n\n"
        "Examples:\n  hyperclr_recommend runs/shop --user 42 -k 5\n"
        "  hyperclr_recommend runs/shop --history mug kettle --json");
  }

  void run() const {
    if (histories.empty() && changes_reading(reading)) {
      throw UsageError("options for reading and filters apply only to --histories; leave them out");
    }
    const Monitor monitor{.note = print_note};
    LoadOptions files = loading;
    files.encoding = reading.encoding.value_or("");
    const TrainedModel model = load(folder, files, monitor);
    const ItemNames names{model.item_ids(), model.titles()};
    bool needs_header = !json;
    const auto print = [&](const Answer& answer, const std::string* user) {
      if (std::exchange(needs_header, false)) fmt::print("{}", csv_header(names));
      fmt::print("{}", (json ? answer_json : answer_csv)(names, answer, user));
    };
    const auto print_each = [&](const std::string& user, const Answer& next) {
      print(next, &user);
    };
    const auto print_only = [&](Answer answer) {
      answer.unknown_candidates = model.unknown_candidates();
      print(answer, request.user ? &*request.user : nullptr);
    };

    if (all) {
      model.recommend_all(request.list, print_each, monitor);
    } else if (!histories.empty()) {
      model.recommend_histories(histories, reading, request.list, print_each, monitor);
    } else {
      print_only(similar ? model.similar(*similar, request.list)
                         : model.recommend(request, monitor));
    }
  }
};

}  // namespace
}  // namespace hyperclr

// NOLINTNEXTLINE(bugprone-exception-escape): only a mistake in declaring an option throws here.
int main(int argc, char** argv) {
  return hyperclr::run_program<hyperclr::RecommendCommand>(
      "hyperclr_recommend", "Prints the most likely next items, as CSV.", argc, argv);
}
