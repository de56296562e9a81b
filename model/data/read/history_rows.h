// RecBole's sequential rows, each of which holds a history and its target. A training file spells
// one history out many times over: a → b, then a b → c, and so on.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "model/data/read/event_collector.h"
#include "model/data/read/id_table.h"

namespace hyperclr {

// The listed items, then the target. Throws BadRow.
std::vector<std::string_view> history_row(std::string_view list, std::string_view target);

// Folds such rows, so that each event counts once.
class HistoryRows {
 public:
  void add(std::string_view user_id, std::span<const std::string_view> items);
  void add_to(EventCollector& events) &&;

 private:
  struct History {
    int32_t user;
    std::vector<int32_t> items;
    size_t visit = 0;  // where the newest run of overlapping rows starts
    size_t room = 0;   // the unused places just before it

    void prepend_to_visit(int32_t item);
    void close_room();
  };

  bool continues_last_row(const std::vector<int32_t>& row) const;
  static void merge(const std::vector<int32_t>& row, History& history);

  IdTable user_ids_;
  IdTable item_ids_;
  std::vector<History> histories_;
  std::vector<size_t> history_of_user_;
  std::vector<int32_t> last_row_;
  size_t last_history_ = 0;
};

}  // namespace hyperclr
