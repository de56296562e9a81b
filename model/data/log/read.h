// Reading interaction logs from files. docs/data.md describes the formats and the limits.
#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "model/data/log/log.h"

namespace hyperclr {

// `automatic` takes a CSV file whose header it knows, and nothing else.
enum class Format { automatic, lines, pairs, csv };

// The order of a user's events that share a time. `automatic` shuffles them only if the file
// lists them in a fixed item order.
enum class Ties { automatic, file, shuffle };

// How to read 01/02/03. `automatic` lets the other dates in the file decide.
enum class DateOrder { automatic, day_first, month_first, year_first };

// Each is a name from the header, a number counted from 1, or empty to search the header.
struct Columns {
  std::string user;
  std::string item;
  std::string time;  // also "DATE+TIME" for two columns, or "none" for the order of the file
};

struct ReadOptions {
  Format format = Format::automatic;
  Columns columns;
  Ties ties = Ties::automatic;
  DateOrder date_order = DateOrder::automatic;
};

// Receives what the user should know about how a log was understood, a sentence at a time.
using Note = std::function<void(std::string_view)>;

// Parses "user=NAME_OR_NUMBER,item=...,time=...", of which any part may be missing.
Columns parse_columns(std::string_view text);

// Reads the files, plain or gzip, as one log.
Log read_log(std::span<const std::filesystem::path> files, const ReadOptions& options,
             const Note& note);

}  // namespace hyperclr
