#include "model/data/read/options.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "include/hyperclr/errors.h"
#include "model/base/phrase.h"
#include "model/base/text.h"
#include "model/data/read/csv_parser.h"
#include "model/data/read/origin.h"

namespace hyperclr {
namespace {

// nlohmann's own enum macro would read an unknown word as the first value.
template <class Enum>
Enum value_of(const nlohmann::json& word, const std::map<std::string, Enum>& names) {
  const auto found = names.find(word.get<std::string>());
  if (found == names.end()) {
    throw std::runtime_error(
        fmt::format("{} is no known way to read a log", excerpt(word.get<std::string>())));
  }
  return found->second;
}

template <class Enum>
const std::string& word_for(Enum value, const std::map<std::string, Enum>& names) {
  return std::ranges::find_if(names, [&](const auto& name) { return name.second == value; })->first;
}

const std::map<std::string, Comparison>& comparison_signs() {
  static const std::map<std::string, Comparison> signs{
      {"=", Comparison::equal},    {"!=", Comparison::unequal}, {"<", Comparison::less},
      {"<=", Comparison::at_most}, {">", Comparison::greater},  {">=", Comparison::at_least}};
  return signs;
}

}  // namespace

const std::map<std::string, Format>& format_names() {
  static const std::map<std::string, Format> names{
      {"auto", Format::automatic},
      {"lines", Format::lines},
      {"pairs", Format::pairs},
      {"csv", Format::csv},
      {"jsonl", Format::jsonl},
      {"parquet", Format::parquet},
      {"amazon2014", Format::amazon2014},
      {"amazon2018", Format::amazon2018},
      {"amazon2023", Format::amazon2023},
      {"diginetica", Format::diginetica},
      {"hm", Format::hm},
      {"ijcai16", Format::ijcai16},
      {"movielens", Format::movielens},
      {"recbole", Format::recbole},
      {"retailrocket", Format::retailrocket},
      {"s3rec", Format::lines},
      {"sasrec", Format::pairs},
      {"taobao", Format::taobao},
      {"yoochoose", Format::yoochoose},
  };
  return names;
}

const std::map<std::string, Ties>& ties_names() {
  static const std::map<std::string, Ties> names{
      {"auto", Ties::automatic}, {"file", Ties::file}, {"shuffle", Ties::shuffle}};
  return names;
}

const std::map<std::string, DateOrder>& date_order_names() {
  static const std::map<std::string, DateOrder> names{{"auto", DateOrder::automatic},
                                                      {"dmy", DateOrder::day_first},
                                                      {"mdy", DateOrder::month_first},
                                                      {"ymd", DateOrder::year_first}};
  return names;
}

const std::string& name_of(Format format) { return word_for(format, format_names()); }
const std::string& name_of(DateOrder order) { return word_for(order, date_order_names()); }

Columns parse_columns(std::string_view text) {
  Columns columns;
  const std::map<std::string_view, std::string*> by_key{
      {"user", &columns.user}, {"item", &columns.item},     {"time", &columns.time},
      {"type", &columns.type}, {"basket", &columns.basket}, {"quantity", &columns.quantity}};
  for (size_t begin = 0; begin <= text.size();) {
    const std::string_view part = text.substr(begin, text.find(',', begin) - begin);
    begin += part.size() + 1;

    const size_t equals = std::min(part.find('='), part.size());
    const std::string_view key = trimmed(part.substr(0, equals));
    const std::string_view value = trimmed(part.substr(std::min(equals + 1, part.size())));
    std::string* column = by_key.contains(key) ? by_key.at(key) : nullptr;
    if (column == nullptr || !column->empty() || value.empty()) {
      throw UsageError(
          phrase("`columns` cannot take {}; write user=NAME_OR_NUMBER,item=...,time=..., and type, "
                 "basket or quantity likewise, each at most once",
                 excerpt(part)));
    }
    *column = value;
  }
  return columns;
}

Where parse_where(std::string_view text) {
  const size_t start = std::min({text.find_first_of("=<>"), text.find("!="), text.size()});
  const std::string_view column = trimmed(text.substr(0, start));
  std::string sign(text.substr(start, 2));
  if (sign.size() == 2 && !comparison_signs().contains(sign)) sign.pop_back();
  try {
    CsvParser values(",");
    if (!sign.empty() && !column.empty() && is_printable(text) &&
        values.feed(text.substr(start + sign.size())) && !values.cells().empty()) {
      return {.column = std::string(column),
              .values = {values.cells().begin(), values.cells().end()},
              .comparison = comparison_signs().at(sign)};
    }
  } catch (const BadRow&) {  // NOLINT(bugprone-empty-catch): the same mistake as the others.
  }
  throw UsageError(
      phrase("`where` cannot take {}; write COLUMN=VALUE,VALUE, or use !=, <, <=, > or >=",
             excerpt(text)));
}

ReadOptions for_histories(ReadOptions remembered) {
  remembered.filters = {.where = remembered.filters.where, .dedupe = remembered.filters.dedupe};
  remembered.may_shuffle_untimed = false;
  return remembered;
}

// NOLINTBEGIN(misc-use-internal-linkage): nlohmann finds these beside their types.
void to_json(nlohmann::json& json, Format format) { json = name_of(format); }
void to_json(nlohmann::json& json, Ties ties) { json = word_for(ties, ties_names()); }
void to_json(nlohmann::json& json, DateOrder order) { json = name_of(order); }
void to_json(nlohmann::json& json, Comparison sign) { json = word_for(sign, comparison_signs()); }
void from_json(const nlohmann::json& json, Comparison& sign) {
  sign = value_of(json, comparison_signs());
}
void from_json(const nlohmann::json& json, Format& format) {
  format = value_of(json, format_names());
}
void from_json(const nlohmann::json& json, Ties& ties) { ties = value_of(json, ties_names()); }
void from_json(const nlohmann::json& json, DateOrder& order) {
  order = value_of(json, date_order_names());
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Columns, user, item, time, type, basket, quantity)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Where, column, values, remembered, comparison)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Filters, where, since, until, drop_users,
                                                drop_items, dedupe, min_count)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Layout, format, columns, width, separator,
                                                date_order, user_type, item_type)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Precedent, layouts, ties_shuffled, event_types)
// NOLINTEND(misc-use-internal-linkage)

// The macro's functions are inline, so other files could not call them.
void to_json(nlohmann::json& json, const ReadOptions& options) {
  json = {{"format", options.format},     {"columns", options.columns},
          {"ties", options.ties},         {"date_order", options.date_order},
          {"encoding", options.encoding}, {"skip_bad_rows", options.skip_bad_rows},
          {"filters", options.filters},   {"precedent", options.precedent}};
  if (!options.with_details) json["with_details"] = false;
}

void from_json(const nlohmann::json& json, ReadOptions& options) {
  const ReadOptions defaults;
  options = {.format = json.value("format", defaults.format),
             .columns = json.value("columns", defaults.columns),
             .ties = json.value("ties", defaults.ties),
             .date_order = json.value("date_order", defaults.date_order),
             .encoding = json.value("encoding", defaults.encoding),
             .skip_bad_rows = json.value("skip_bad_rows", defaults.skip_bad_rows),
             .filters = json.value("filters", defaults.filters),
             .precedent = json.value("precedent", defaults.precedent),
             .with_details = json.value("with_details", defaults.with_details)};
}

}  // namespace hyperclr
