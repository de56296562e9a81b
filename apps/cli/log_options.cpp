#include "apps/cli/log_options.h"

#include <CLI/CLI.hpp>

#include <limits>
#include <string>

#include "api/programs/help.h"

namespace hyperclr {
namespace {

CLI::Option* add_text(CLI::App& app, const std::string& name, std::optional<std::string>& target,
                      const std::string& help) {
  return app.add_option_function<std::string>(
      name, [&target](const std::string& text) { target = text; }, help);
}

CLI::Option* add_word(CLI::App& app, const std::string& name, std::optional<std::string>& word,
                      const std::vector<std::string>& choices, const std::string& help) {
  return add_text(app, name, word, help)->check(CLI::IsMember(choices));
}

CLI::Option* add_switch(CLI::App& app, const std::string& name, std::optional<bool>& target,
                        const std::string& help) {
  return app.add_flag_function(name, [&target](int64_t count) { target = count > 0; }, help);
}

void add_layout_options(CLI::App& app, LogOptions& options) {
  const std::string group = "Reading the log";
  add_word(app, "--format", options.format, format_words(),
           "For a file that does not describe itself: lines of 'user item item ...', pairs of "
           "'user item', or a public layout")
      ->group(group);
  const auto take_columns = [&options](const std::string& text) { set_columns(options, text); };
  app.add_option_function<std::string>("--columns", take_columns,
                                       "Columns by name, or by number from 1; also type, basket "
                                       "and quantity; time=none keeps the "
                                       "order of the file")
      ->type_name("user=COLUMN,item=COLUMN,time=COLUMN")
      ->group(group);
  add_word(app, "--ties", options.ties, ties_words(),
           "The order of events that share a time; auto shuffles a fixed item order")
      ->group(group);
  add_word(app, "--date-order", options.date_order, date_order_words(),
           "How to read 01/02/03, where the other dates do not show it")
      ->group(group);
  add_text(app, "--encoding", options.encoding,
           "Of text files that are not UTF-8 and have no byte-order mark, such as cp1252")
      ->type_name("NAME")
      ->group(group);
  add_switch(app, "--skip-bad-rows", options.skip_bad_rows,
             "Count and report broken rows instead of stopping at the first")
      ->group(group);
}

// CLI11's own lists would swallow the logs that follow, and split an id such as [a,b].
CLI::Option* add_repeatable(CLI::App& app, const std::string& name,
                            std::vector<std::string>& target, const std::string& help) {
  const auto take = [&target](const CLI::results_t& values) {
    target = values;
    return true;
  };
  return app.add_option(name, take, help + "; may be repeated")->take_all();
}

void add_filter_options(CLI::App& app, LogOptions& filters) {
  const std::string group = "Filters, in this order";
  add_repeatable(app, "--where", filters.conditions,
                 "Keep the rows whose column holds one of the values, or use != < <= > >=")
      ->type_name("COLUMN=V,V")
      ->group(group);
  add_text(app, "--since", filters.since, "Keep the events from this time on")
      ->type_name("DATE")
      ->group(group);
  add_text(app, "--until", filters.until, "Keep the events before this time")
      ->type_name("DATE")
      ->group(group);
  add_repeatable(app, "--drop-user", filters.drop_users, "Leave out a user, such as guest")
      ->type_name("ID")
      ->group(group);
  add_repeatable(app, "--drop-item", filters.drop_items, "Leave out an item, such as postage")
      ->type_name("ID")
      ->group(group);
  add_switch(app, "--dedupe", filters.dedupe, "Keep only a user's first event with each item")
      ->group(group);
  app.add_option_function<int32_t>(
         "--min-count", [&filters](int32_t count) { filters.min_count = count; },
         "Drop users and items with fewer events, until none is left to drop")
      ->check(CLI::Range(0, std::numeric_limits<int32_t>::max()).description(""))
      ->type_name("N")
      ->group(group);
  app.add_flag("--no-filters", filters.no_filters, "Leave out the filters that a run remembers")
      ->group(group);
}

}  // namespace

CLI::Option* add_logs(CLI::App& app, const char* name, LogSource& log, const char* help) {
  const auto take = [&log](const std::vector<std::string>& files) {
    log.files.assign(files.begin(), files.end());
  };
  return app.add_option_function<std::vector<std::string>>(name, take, help);
}

CLI::Option* add_path(CLI::App& app, const char* name, std::filesystem::path& path,
                      const char* help) {
  const auto take = [&path](const std::string& text) { path = text; };
  return app.add_option_function<std::string>(name, take, help)->type_name("FILE");
}

void add_log_options(CLI::App& app, LogOptions& options) {
  add_layout_options(app, options);
  add_filter_options(app, options);
}

void add_target(CLI::App& app, std::vector<std::string>& types) {
  app.add_option("--target", types, "The types of event to predict; by default all but returns")
      ->type_name("TYPE,...")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->group("Holding out events");
}

CLI::Option* add_split_rule(CLI::App& app, std::optional<std::string>& rule) {
  return app
      .add_option_function<std::string>(
          "--split", [&rule](const std::string& text) { rule = text; },
          "Each user's last two events, or all from a date on (by default the newest tenth); auto, "
          "the default, is time for a log with dates")
      ->type_name("auto|last|time[:DATE]")
      ->group("Holding out events");
}

}  // namespace hyperclr
