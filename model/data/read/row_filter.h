// Applies --where to the rows of a table.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/data/read/columns.h"
#include "model/data/read/condition.h"

namespace hyperclr {

// How often each of a column's first few values occurs.
class Tally {
 public:
  void add(std::string_view value);
  size_t kinds() const { return counts_.size(); }
  int64_t total() const;
  std::string listed() const;

 private:
  std::vector<std::pair<std::string, int64_t>> counts_;
  int64_t others_ = 0;
};

// What the filters of all files have seen.
struct RowTallies {
  struct Outcome {
    Tally dropped;
    int64_t kept = 0;
    int64_t rows = 0;
    bool passed_whole = false;  // some file, for want of the column
  };

  std::map<size_t, Outcome> conditions;  // by their place in the options
  Tally without_user;
  Tally without_item;

  // Counts the event as left out if an id is missing.
  bool lacks_id(std::string_view user, std::string_view item);

  // Fails if a condition left no row, or if missing ids left no event.
  void report(const Filters& filters, bool any_event, const Note& note) const;
};

class RowFilter {
 public:
  RowFilter(const Origin& origin, const LogTable& table, const ReadOptions& options,
            RowTallies& tallies, const Note& note);

  void add_columns_to(std::vector<size_t>& columns) const;

  // Throws BadRow for a cell that cannot be compared.
  bool passes(const Cells& cells);

 private:
  struct Test {
    size_t column;
    Condition condition;
    RowTallies::Outcome* tally;
  };

  std::vector<Test> tests_;
};

}  // namespace hyperclr
