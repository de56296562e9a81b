// The options of every command that recommends.
#pragma once

#include <CLI/CLI.hpp>

#include "include/hyperclr/model.h"

namespace hyperclr {

inline void add_list_files(CLI::App& app, LoadOptions& options) {
  const auto add = [&](const char* name, std::optional<std::filesystem::path>& file,
                       const char* help) {
    app.add_option_function<std::string>(
           name, [&file](const std::string& path) { file = path; }, help)
        ->type_name("FILE");
  };
  add("--candidates", options.candidates_file, "Recommend only these items, one id a line");
  add("--exclude", options.exclude_file, "Never recommend these items, one id a line");
}

}  // namespace hyperclr
