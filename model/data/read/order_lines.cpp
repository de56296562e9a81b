#include "model/data/read/order_lines.h"

#include <algorithm>

#include "model/data/read/column_names.h"

namespace hyperclr {

OrderLines::OrderLines(const LogTable& table, std::span<const size_t> wanted) {
  const auto key = order_column(table.header);
  if (!key) return;
  key_.column = *key;

  struct Filling {
    bool on_all_first_rows = true;
    bool on_a_later_row = false;

    bool only_first() const { return on_all_first_rows && !on_a_later_row; }
  };
  std::vector<Filling> fillings(table.width());
  bool any_later_row = false;
  for (std::string_view order; const LogTable::Row& row : table.sample) {
    if (row.size() <= *key) continue;
    const bool later = !order.empty() && row[*key] == order;
    order = row[*key];
    any_later_row |= later;
    for (size_t column = 0; column < table.width(); ++column) {
      const bool filled = column < row.size() && !row[column].empty();
      fillings[column].on_a_later_row |= later && filled;
      fillings[column].on_all_first_rows &= later || filled;
    }
  }
  // Once one column shows this layout, so may a column that some orders leave empty.
  const bool shown = any_later_row && std::ranges::any_of(fillings, &Filling::only_first);
  for (const size_t column : wanted) {
    const Filling& filling = fillings[column];
    if (filling.on_a_later_row || describes_order_line(table.name(column))) continue;
    if (shown || filling.on_all_first_rows) cells_.push_back({.column = column});
  }
}

void OrderLines::add_columns_to(std::vector<size_t>& columns) const {
  if (!cells_.empty()) columns.push_back(key_.column);
}

const Cells& OrderLines::completed(const Cells& row) {
  if (cells_.empty()) return row;
  if (key_.text.empty() || row[key_.column] != key_.text) {
    key_.text = row[key_.column];
    for (auto& [column, text] : cells_) text = row[column];
    return row;
  }
  completed_ = row;
  for (const auto& [column, text] : cells_) {
    if (row[column].empty()) completed_[column] = text;
  }
  return completed_;
}

}  // namespace hyperclr
