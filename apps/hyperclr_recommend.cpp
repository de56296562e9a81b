// Prints recommendations from a run folder.
#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <numeric>

#include "apps/command.h"
#include "apps/device_options.h"
#include "model/data/log/write.h"
#include "model/io/text.h"
#include "model/recommend.h"
#include "model/run/folder.h"

namespace hyperclr {
namespace {

struct RecommendCommand {
  std::string folder;
  std::string user_id;
  bool all = false;
  int32_t k = 10;
  DeviceOptions hardware{.kind = DeviceKind::cpu};

  void add_to(CLI::App& app) {
    app.add_option("RUN", folder, "A folder that hyperclr_train wrote")->required();
    auto* who = app.add_option_group("Whom to recommend to")->require_option(1);
    who->add_option("--user", user_id, "One user of the log")->type_name("ID");
    who->add_flag("--all", all, "Every user of the log");
    app.add_option("-k", k, "The length of each list")
        ->check(CLI::Range(1, INT32_MAX))
        ->capture_default_str();
    hardware.add_to(app);
    app.footer("Example:\n  hyperclr_recommend runs/shop --user 42 -k 5");
  }

  std::vector<int32_t> users_of(const Log& log) const {
    if (all) {
      std::vector<int32_t> users(log.user_ids.size());
      std::iota(users.begin(), users.end(), 0);
      return users;
    }
    const auto found = std::ranges::find(log.user_ids, user_id);
    if (found == log.user_ids.end()) {
      throw std::runtime_error(
          fmt::format("the run has no user {}; its ids.json lists the users", excerpt(user_id)));
    }
    return {static_cast<int32_t>(found - log.user_ids.begin())};
  }

  void run() const {
    const Run saved = load_run(folder);
    const Log& log = saved.log;
    const std::vector<int32_t> users = users_of(log);
    const auto device = open_device(hardware.kind, hardware.threads, [](std::string_view) {});
    check_against_cpu(*device, saved.model.settings);
    fmt::print("user,rank,item,score\n");
    recommend(*device, saved.model, log.histories, users, k, [&](int32_t user, auto list) {
      const std::string user_cell = spreadsheet_cell(log.user_ids[user]);
      int32_t rank = 0;
      for (const auto [item, score] : list) {
        fmt::print("{},{},{},{}\n", user_cell, ++rank, spreadsheet_cell(log.item_ids[item]), score);
      }
    });
  }
};

}  // namespace
}  // namespace hyperclr

// NOLINTNEXTLINE(bugprone-exception-escape): only a mistake in declaring an option throws here.
int main(int argc, char** argv) {
  return hyperclr::run_program<hyperclr::RecommendCommand>(
      "hyperclr_recommend", "Prints each user's most likely next items, as CSV.", argc, argv);
}
