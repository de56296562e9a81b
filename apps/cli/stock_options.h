// The options of every command that recommends.
#pragma once

#include <CLI/CLI.hpp>

#include "include/hyperclr/lists.h"
#include "model/data/read/lists.h"

namespace hyperclr {

struct StockOptions {
  std::optional<std::string> candidates;
  std::optional<std::string> exclude;

  void add_to(CLI::App& app) {
    app.add_option_function<std::string>(
           "--candidates", [this](const std::string& path) { candidates = path; },
           "Recommend only these items, one id a line")
        ->type_name("FILE");
    app.add_option_function<std::string>(
           "--exclude", [this](const std::string& path) { exclude = path; },
           "Never recommend these items, one id a line")
        ->type_name("FILE");
  }

  Stock read() const {
    Stock stock;
    if (candidates) stock.candidates = read_id_list(*candidates);
    if (exclude) stock.exclude = read_id_list(*exclude);
    return stock;
  }
};

}  // namespace hyperclr
