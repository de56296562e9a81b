#include "apps/log_options.h"

#include <CLI/CLI.hpp>

#include <string>

#include "apps/choice.h"

namespace hyperclr {

void add_log_options(CLI::App& app, ReadOptions& options) {
  const std::string group = "Reading the log";
  add_choice(app, "--format", options.format,
             {{"lines", Format::lines}, {"pairs", Format::pairs}, {"csv", Format::csv}},
             "Lines of 'user item item ...', pairs of 'user item', or CSV (the default)")
      ->group(group);
  app.add_option_function<std::string>(
         "--columns",
         [&options](const std::string& text) { options.columns = parse_columns(text); },
         "CSV columns by name, or by number from 1; time=none keeps the order of the file")
      ->type_name("user=COLUMN,item=COLUMN,time=COLUMN")
      ->group(group);
  add_choice(app, "--ties", options.ties,
             {{"auto", Ties::automatic}, {"file", Ties::file}, {"shuffle", Ties::shuffle}},
             "The order of events that share a time; auto shuffles a fixed item order")
      ->group(group);
  add_choice(app, "--date-order", options.date_order,
             {{"dmy", DateOrder::day_first},
              {"mdy", DateOrder::month_first},
              {"ymd", DateOrder::year_first}},
             "How to read 01/02/03, where the other dates do not show it")
      ->group(group);
}

}  // namespace hyperclr
