#include "model/data/read/table_reader.h"

#include <algorithm>
#include <utility>

#include "model/base/phrase.h"
#include "model/base/text.h"
#include "model/data/read/column_names.h"
#include "model/data/read/layouts.h"
#include "model/data/read/numbers.h"
#include "model/data/read/spelling.h"
#include "model/data/read/text_mark.h"

namespace hyperclr {
namespace {

std::optional<size_t> find_history_column(const LogTable& table) {
  const auto found = columns_called(table.header, "item_id_list");
  return found.empty() ? std::nullopt : std::optional(found.front());
}

// A row's time and details are its target's alone, and would leave the history without any.
Columns only_ids_if(bool has_histories, Columns columns) {
  if (has_histories) columns.time = columns.type = columns.basket = columns.quantity = "none";
  return columns;
}

DateOrder earlier_date_order(const Precedent& precedent) {
  DateOrder order = DateOrder::automatic;
  for (const Layout& layout : precedent.layouts) {
    if (order == DateOrder::automatic) order = layout.date_order;
  }
  return order;
}

}  // namespace

TableReader::TableReader(const Origin& origin, const LogTable& table, Reading& reading)
    : origin_(origin),
      table_(table),
      reading_(reading),
      bad_rows_(origin, reading.options.skip_bad_rows),
      history_column_(find_history_column(table)),
      marked_(has_marks(table.header)),
      known_(
          only_ids_if(history_column_.has_value(), known_columns(origin, table, reading.options))),
      columns_(choose_columns(origin, table, known_, reading.note)),
      filter_(origin, table, reading.options, reading.tallies, reading.note),
      orders_(table, order_level_candidates()),
      times_(origin, reading.options.date_order, earlier_date_order(reading.options.precedent)) {}

std::vector<size_t> TableReader::order_level_candidates() const {
  std::vector<size_t> columns{columns_.user};
  for (const auto& column : {columns_.time, columns_.time_of_day, columns_.type, columns_.basket}) {
    if (column) columns.push_back(*column);
  }
  filter_.add_columns_to(columns);
  std::erase(columns, columns_.item);
  return columns;
}

std::vector<size_t> TableReader::used_columns() const {
  std::vector<size_t> used = order_level_candidates();
  used.push_back(columns_.item);
  if (columns_.quantity) used.push_back(*columns_.quantity);
  if (history_column_) used.push_back(*history_column_);
  orders_.add_columns_to(used);
  std::ranges::sort(used);
  used.erase(std::ranges::unique(used).begin(), used.end());
  return used;
}

std::optional<size_t> TableReader::only_parsed_column() const {
  std::vector<size_t> others{columns_.user, columns_.item};
  filter_.add_columns_to(others);
  if (columns_.time_of_day || std::ranges::count(others, columns_.time) > 0) return std::nullopt;
  return columns_.time;
}

void TableReader::add(const Cells& row, int64_t line) {
  try {
    const Cells& cells = orders_.completed(row);
    if (filter_.passes(cells)) add_event(cells, line);
    any_whole_ = true;
  } catch (const BadRow& fault) {
    bad_rows_.add(line, fault.what());
  }
}

void TableReader::add_event(const Cells& cells, int64_t line) {
  const auto id_in = [&](size_t column) {
    return marked_ ? without_mark(cells[column]) : cells[column];
  };
  const std::string_view user = id_in(columns_.user);
  const std::string_view item = id_in(columns_.item);
  if (user.empty() && !item.empty() && columns_.time && cells[*columns_.time].empty()) {
    throw BadRow(
        "the row has an item, but no user and no time; if it continues the row above, fill those "
        "cells down, as pandas' ffill does");
  }
  if (columns_.visit) known_users_ += is_missing(user) || is_placeholder(user) ? -1 : 1;
  if (reading_.tallies.lacks_id(user, item)) return;
  check_id("user", user);
  check_id("item", item);
  if (columns_.time && columns_.time_of_day) {
    joined_time_.assign(cells[*columns_.time]).append(" ").append(cells[*columns_.time_of_day]);
    times_.add(joined_time_, line);
  } else if (columns_.time) {
    times_.add(cells[*columns_.time], line);
  }

  if (!history_column_) {
    reading_.events.add(user, item);
    add_details(cells);
  } else if (reading_.whole_histories) {
    reading_.events.add_history(user, history_row(cells[*history_column_], item));
  } else {
    histories_.add(user, history_row(cells[*history_column_], item));
  }
}

void TableReader::add_details(const Cells& cells) {
  EventCollector& events = reading_.events;
  if (columns_.type) {
    const bool named = !reading_.options.columns.type.empty();
    events.set(&Events::types, reading_.types.number(cells[*columns_.type], named));
  }
  if (columns_.basket) {
    const std::string_view id = cells[*columns_.basket];
    const bool none = is_missing(id) || is_placeholder(id) || id == "0";
    // The lowest bit keeps a hash from being 0.
    events.set(&Events::baskets, none ? 0 : static_cast<uint32_t>(hash_id(id)) | 1);
  }
  if (columns_.quantity) events.set(&Events::quantities, parse_quantity(cells[*columns_.quantity]));
}

void TableReader::check_users_are_known() const {
  if (!columns_.visit || known_users_ >= 0) return;
  origin_.fail(phrase(
      "most rows have no user in column {}; choose with `columns` user={} or `columns` user={}{}",
      excerpt(table_.name(columns_.user)), as_argument(table_.label(*columns_.visit)),
      as_argument(table_.label(columns_.user)), layout_advice(table_)));
}

void TableReader::finish() && {
  check_users_are_known();
  std::move(histories_).add_to(reading_.events);
  auto [times, date_order] = std::move(times_).finish(bad_rows_, reading_.note);
  reading_.events.add_times(std::move(times));
  bad_rows_.report(any_whole_, reading_.note);

  const auto label = [&](std::optional<size_t> column, const std::string& known) {
    return column ? table_.label(*column) : reading_.options.with_details ? known : "";
  };
  std::string time = columns_.time ? table_.label(*columns_.time) : known_.time;
  if (columns_.time_of_day) time.append("+").append(table_.label(*columns_.time_of_day));
  reading_.layouts.push_back(
      {.format = table_.format,
       .columns = {table_.label(columns_.user), table_.label(columns_.item), time,
                   label(columns_.type, known_.type), label(columns_.basket, known_.basket),
                   label(columns_.quantity, known_.quantity)},
       .width = table_.width(),
       .separator = std::string(table_.separator),
       .date_order = date_order});
}

}  // namespace hyperclr
