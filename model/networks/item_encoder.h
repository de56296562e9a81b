#pragma once

#include "model/networks/item_source.h"

namespace hyperclr {

// Gives each item a vector. No network reads the table of embeddings but through this.
class ItemEncoder {
 public:
  ItemEncoder(Parameters& parameters, int32_t items, int32_t width, Initializer start = normal(),
              std::string name = "items")
      : table_(parameters.add(std::move(name), items, width, std::move(start), Axis::items)) {}

  // For the items of a training step.
  Tensor operator()(ItemSource& source) const { return source.rows_of(table_); }
  // For the whole catalogue.
  Tensor operator()(Tape& tape) const { return tape[table_]; }

  const Parameter& table() const { return table_; }

 private:
  Parameter table_;
};

}  // namespace hyperclr
