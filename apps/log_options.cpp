#include "apps/log_options.h"

#include <CLI/CLI.hpp>

#include <limits>
#include <string>

#include "apps/choice.h"

namespace hyperclr {
namespace {

void add_layout_options(CLI::App& app, ReadOptions& options) {
  const std::string group = "Reading the log";
  add_choice(app, "--format", options.format, format_names(),
             "For a file that does not describe itself: lines of 'user item item ...', pairs of "
             "'user item', or a public layout")
      ->group(group);
  app.add_option_function<std::string>(
         "--columns",
         [&options](const std::string& text) { options.columns = parse_columns(text); },
         "Columns by name, or by number from 1; time=none keeps the order of the file")
      ->type_name("user=COLUMN,item=COLUMN,time=COLUMN")
      ->group(group);
  add_choice(app, "--ties", options.ties, ties_names(),
             "The order of events that share a time; auto shuffles a fixed item order")
      ->group(group);
  add_choice(app, "--date-order", options.date_order, date_order_names(),
             "How to read 01/02/03, where the other dates do not show it")
      ->group(group);
  app.add_flag("--skip-bad-rows", options.skip_bad_rows,
               "Count and report broken rows instead of stopping at the first")
      ->group(group);
}

// CLI11's own lists would swallow the logs that follow, and split an id such as [a,b].
template <class Add>
CLI::Option* add_repeatable(CLI::App& app, const std::string& name, Add add,
                            const std::string& help) {
  const auto add_all = [add](const CLI::results_t& values) {
    for (const std::string& value : values) add(value);
    return true;
  };
  return app.add_option(name, add_all, help)->take_all();
}

void add_filter_options(CLI::App& app, Filters& filters) {
  const std::string group = "Filters, in this order";
  add_repeatable(
      app, "--where",
      [&filters](const std::string& text) { filters.where.push_back(parse_where(text)); },
      "Keep the rows whose column holds one of the values; may be repeated")
      ->type_name("COLUMN=V,V")
      ->group(group);
  app.add_option("--since", filters.since, "Keep the events from this time on")
      ->type_name("DATE")
      ->group(group);
  add_repeatable(
      app, "--drop-user", [&filters](const std::string& id) { filters.drop_users.push_back(id); },
      "Leave out a user, such as guest; may be repeated")
      ->type_name("ID")
      ->group(group);
  app.add_flag("--dedupe", filters.dedupe, "Keep only a user's first event with each item")
      ->group(group);
  app.add_option("--min-count", filters.min_count,
                 "Drop users and items with fewer events, until none is left to drop")
      ->check(CLI::Range(0, std::numeric_limits<int32_t>::max()).description(""))
      ->type_name("N")
      ->group(group);
  app.add_flag("--no-filters")
      ->description("Leave out the filters that a run remembers")
      ->group(group);
}

}  // namespace

void add_log_options(CLI::App& app, ReadOptions& options) {
  add_layout_options(app, options);
  add_filter_options(app, options.filters);
}

ReadOptions over_remembered(const CLI::App& app, const ReadOptions& given, ReadOptions remembered) {
  const auto take = [&](const char* name, auto& target, const auto& value) {
    if (app.count(name) > 0) target = value;
  };
  take("--format", remembered.format, given.format);
  take("--columns", remembered.columns, given.columns);
  take("--ties", remembered.ties, given.ties);
  take("--date-order", remembered.date_order, given.date_order);
  take("--skip-bad-rows", remembered.skip_bad_rows, given.skip_bad_rows);

  Filters& filters = remembered.filters;
  take("--no-filters", filters, Filters{});
  take("--where", filters.where, given.filters.where);
  take("--since", filters.since, given.filters.since);
  take("--drop-user", filters.drop_users, given.filters.drop_users);
  take("--dedupe", filters.dedupe, given.filters.dedupe);
  take("--min-count", filters.min_count, given.filters.min_count);
  return remembered;
}

}  // namespace hyperclr
