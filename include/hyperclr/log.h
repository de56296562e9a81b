// Reading a log of who touched what and when. docs/data.md describes each option.
#pragma once

#include <utility>

#include "monitor.h"
#include "source.h"

namespace hyperclr {

// What is not set here stays as an earlier run remembers it, if the call has one.
struct LogOptions {
  std::optional<std::string> format;  // such as "lines", "pairs" or "movielens"
  // Each is a name, a number counted from 1, or empty to search the header.
  std::string user_column;
  std::string item_column;
  std::string time_column;                // also "DATE+TIME", or "none" for the order of the rows
  std::optional<std::string> ties;        // "auto", "file" or "shuffle"
  std::optional<std::string> date_order;  // "auto", "dmy", "mdy" or "ymd"
  std::optional<std::string> encoding;    // such as "cp1252"; also for titles and lists
  std::optional<bool> skip_bad_rows;

  // The filters, in the order in which they apply.
  std::vector<std::pair<std::string, std::vector<std::string>>> where;  // column, values to keep
  std::vector<std::string> conditions;  // further ones, spelt as in --where: "price<20"
  std::optional<std::string> since;
  std::optional<std::string> until;  // keeps the events before it
  std::vector<std::string> drop_users;
  std::vector<std::string> drop_items;
  std::optional<bool> dedupe;
  std::optional<int32_t> min_count;
  bool no_filters = false;  // leaves out those that a run remembers

  // As the columns above, or "none" to do without.
  std::string type_column;
  std::string basket_column;
  std::string quantity_column;
};

// The types of the user and item columns if the log was a Frame, and otherwise empty.
using IdTypes = std::pair<std::string, std::string>;

// Every user's events, oldest first, end to end.
struct Sequences {
  std::vector<std::string> user_ids;
  std::vector<std::string> item_ids;
  std::vector<int64_t> offsets;  // user u owns events offsets[u] .. offsets[u + 1] - 1
  std::vector<int32_t> items;    // places in item_ids
  std::vector<int64_t> times;    // microseconds since 1970; empty if the log has none
  IdTypes id_types;
};

// The log as training would see it: filtered, and in order.
Sequences read_sequences(const LogSource& log, const LogOptions& options = {},
                         const Monitor& monitor = {});

// Since 1970, of a time in any spelling that a log may use. Throws UsageError.
int64_t microseconds_of(std::string_view time);

}  // namespace hyperclr
