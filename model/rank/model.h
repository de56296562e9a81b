#pragma once

#include <map>
#include <memory>

#include "model/data/graphs.h"
#include "model/data/ids.h"

namespace hyperclr {

// The arrays of a LogitBlend. All are empty for a model without one.
struct BlendTables {
  std::vector<float> by_item;
  std::vector<float> newest;
  std::vector<float> older;
  std::vector<float> repeats;
  // Only for a log with times:
  std::vector<float> together;
  std::vector<float> moment;  // one number
};

// All that scoring needs, in host memory. What is evaluated is exactly what is saved.
struct Model {
  struct Table {
    int32_t width;
    std::vector<float> values;

    int32_t rows() const { return static_cast<int32_t>(values.size() / width); }
  };

  Settings settings;
  int32_t items = 0;
  int32_t users = 0;
  std::vector<float> weights;           // laid out by the network's Parameters
  std::map<std::string, Table> tables;  // the network's tables
  std::shared_ptr<const Sparse> prior;  // a row for each item, empty if the model has no prior
  std::shared_ptr<const Sparse> transitions = std::make_shared<Sparse>();  // APGL4SR's graph
  BlendTables blend;
  // Only with users' embeddings: each user's row of their table. Those with no training event
  // share its last row, which is the mean of the others'.
  std::vector<int32_t> user_rows;

  // These two take a user's number in the run's log, or kAbsent.
  int32_t row_of(int32_t user) const {
    return user == kAbsent || user_rows.empty() ? users : user_rows[user];
  }
  // Whether the network needs the user's own embedding, and has none.
  bool lacks_embedding(int32_t user) const { return !user_rows.empty() && row_of(user) == users; }
};

}  // namespace hyperclr
