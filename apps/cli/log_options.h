// The options of every command that reads a log. Parsing fills what they are given.
#pragma once

#include "include/hyperclr/log.h"

namespace CLI {
class App;
class Option;
}  // namespace CLI

namespace hyperclr {

CLI::Option* add_logs(CLI::App& app, const char* name, LogSource& log, const char* help);
CLI::Option* add_path(CLI::App& app, const char* name, std::filesystem::path& path,
                      const char* help);

// Adds the options of the layout, the ties and the filters.
void add_log_options(CLI::App& app, LogOptions& options);

// Adds --split.
CLI::Option* add_split_rule(CLI::App& app, std::optional<std::string>& rule);
void add_target(CLI::App& app, std::vector<std::string>& types);

}  // namespace hyperclr
