// Shops' exports often give an order's own cells, such as its status, only on its first row.
#pragma once

#include <string>
#include <vector>

#include "model/data/read/table.h"

namespace hyperclr {

class OrderLines {
 public:
  // Finds which of the `wanted` columns are such cells, by the table's first rows.
  OrderLines(const LogTable& table, std::span<const size_t> wanted);

  void add_columns_to(std::vector<size_t>& columns) const;

  // The row, with those cells filled in if it continues an order. It lasts until the next call.
  const Cells& completed(const Cells& row);
  const Cells& completed(Cells&& row) = delete;

 private:
  struct OrderCell {
    size_t column;
    std::string text;  // on the order's first row
  };

  OrderCell key_{};
  std::vector<OrderCell> cells_;
  Cells completed_;
};

}  // namespace hyperclr
