// Turns the rows of a table into events, whatever format they came from.
#pragma once

#include <optional>
#include <vector>

#include "model/data/read/bad_rows.h"
#include "model/data/read/columns.h"
#include "model/data/read/formats.h"
#include "model/data/read/history_rows.h"
#include "model/data/read/order_lines.h"
#include "model/data/read/time_column.h"

namespace hyperclr {

class TableReader {
 public:
  TableReader(const Origin& origin, const LogTable& table, Reading& reading);

  // Sorted. add() looks at no other cell.
  std::vector<size_t> used_columns() const;

  // The time column, if it is whole and serves as nothing else.
  std::optional<size_t> only_parsed_column() const;

  // A broken row goes to bad_rows().
  void add(const Cells& row, int64_t line);

  BadRows& bad_rows() { return bad_rows_; }

  void finish() &&;

 private:
  std::vector<size_t> order_level_candidates() const;
  void add_event(const Cells& cells, int64_t line);
  void add_details(const Cells& cells);
  void check_users_are_known() const;

  const Origin& origin_;
  const LogTable& table_;
  Reading& reading_;
  BadRows bad_rows_;
  std::optional<size_t> history_column_;
  bool marked_;
  Columns known_;
  ChosenColumns columns_;
  RowFilter filter_;
  OrderLines orders_;
  TimeColumn times_;
  HistoryRows histories_;
  std::string joined_time_;
  int64_t known_users_ = 0;  // rows with a user, less those without
  bool any_whole_ = false;
};

}  // namespace hyperclr
