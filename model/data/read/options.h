// How to read a log. docs/data.md describes each option.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "model/data/read/forgotten_users.h"

namespace hyperclr {

// `automatic` takes a file that describes itself, and nothing else.
enum class Format {
  automatic,
  lines,
  pairs,
  csv,
  jsonl,
  parquet,
  // Public layouts.
  amazon2014,
  amazon2018,
  amazon2023,
  diginetica,
  hm,
  ijcai16,
  movielens,
  recbole,
  retailrocket,
  taobao,
  yoochoose,
};

// The order of a user's events that share a time. `automatic` shuffles them only if the file
// lists them in a fixed item order.
enum class Ties { automatic, file, shuffle };

// How to read 01/02/03. `automatic` lets the other dates in the file decide.
enum class DateOrder { automatic, day_first, month_first, year_first };

enum class Comparison { equal, unequal, less, at_most, greater, at_least };

// The words for these, on a command line and in JSON.
const std::map<std::string, Format>& format_names();
const std::map<std::string, Ties>& ties_names();
const std::map<std::string, DateOrder>& date_order_names();
const std::string& name_of(Format format);
const std::string& name_of(DateOrder order);

// Each is a name from the header, a number counted from 1, or empty to search the header.
struct Columns {
  std::string user;
  std::string item;
  std::string time;  // also "DATE+TIME" for two columns, or "none" for the order of the file
  // Each of these may be "none", for a log that is to be read without it.
  std::string type;
  std::string basket;
  std::string quantity;

  bool operator==(const Columns&) const = default;
};

// Keeps the rows whose column holds one of the values, none of them, or less or more than one.
struct Where {
  std::string column;
  std::vector<std::string> values;
  bool remembered = false;  // then a file without the column passes whole
  Comparison comparison = Comparison::equal;

  bool operator==(const Where&) const = default;
};

// In the order in which they apply.
struct Filters {
  std::vector<Where> where;
  std::string since;
  std::string until;
  std::vector<std::string> drop_users;
  std::vector<std::string> drop_items;
  bool dedupe = false;
  int32_t min_count = 1;
  ForgottenUsers forgotten;  // dropped with `drop_users`. A run stores them apart from the options.

  bool operator==(const Filters&) const = default;
};

// How one file turned out to be read.
struct Layout {
  Format format = Format::csv;  // never `automatic` or a public layout
  Columns columns;              // by name, or by number where a column has no name of its own
  size_t width = 0;             // numbers hold only for a table as wide,
  std::string separator;        // and parted alike
  DateOrder date_order = DateOrder::automatic;
  std::string user_type;  // as a frame named them
  std::string item_type;

  bool operator==(const Layout&) const = default;
};

// What reading an earlier log settled. It decides only what a later file leaves open.
struct Precedent {
  std::vector<Layout> layouts;
  bool ties_shuffled = false;
  std::vector<std::string> event_types;

  bool operator==(const Precedent&) const = default;
};

struct ReadOptions {
  Format format = Format::automatic;
  Columns columns;
  Ties ties = Ties::automatic;
  DateOrder date_order = DateOrder::automatic;
  std::string encoding;  // as iconv names it; empty for UTF-8
  bool skip_bad_rows = false;
  Filters filters;
  Precedent precedent;
  bool may_shuffle_untimed = true;  // false where only the order can match rows; never stored
  // Whether types, baskets, quantities and moments count. They do not for an unfinished run of
  // formats 1 to 4, which must find the events and the split that it began with.
  bool with_details = true;

  bool operator==(const ReadOptions&) const = default;
};

// Parses "user=NAME_OR_NUMBER,item=...,time=...", and type, basket and quantity likewise. Any part
// may be missing.
Columns parse_columns(std::string_view text);

// Parses "COLUMN=VALUE,VALUE", or the same with !=, <, <=, > or >=. A value that holds a comma
// stands in quotes.
Where parse_where(std::string_view text);

// Of a run's options, those for histories to recommend for. The filters that only chose what to
// train on are left out, since they would drop users or forget what they have seen.
ReadOptions for_histories(ReadOptions remembered);

// A missing key keeps its default. A wrong value throws.
void to_json(nlohmann::json& json, const ReadOptions& options);
void from_json(const nlohmann::json& json, ReadOptions& options);

}  // namespace hyperclr
