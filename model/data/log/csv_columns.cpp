#include "model/data/log/csv_columns.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <span>
#include <vector>

#include "model/data/log/column_names.h"
#include "model/data/log/dates.h"
#include "model/data/log/text.h"
#include "model/data/log/time_column.h"
#include "model/errors.h"

namespace hyperclr {
namespace {

constexpr size_t kMaxListed = 12;

bool is_time_of_day(std::string_view text) {
  return parse_time_of_day(text) && !parse_date_time(text);
}

bool is_bare_date(std::string_view text) {
  return parse_date_time(text) && text.find(':') == std::string_view::npos;
}

class Chooser {
 public:
  Chooser(const TextFile& file, const CsvTable& table)
      : file_(file), table_(table), all_(table.width()) {
    std::iota(all_.begin(), all_.end(), 0);
  }

  CsvColumns choose(const Columns& wanted, const Note& note) const {
    CsvColumns chosen{.user = id_column(Role::user, wanted.user),
                      .item = id_column(Role::item, wanted.item)};
    if (wanted.time != "none") choose_time(chosen, wanted.time, note);
    if (chosen.user == chosen.item || chosen.time == chosen.user || chosen.time == chosen.item) {
      throw UsageError(
          fmt::format("{}: the user, the item and the time need a column each; correct --columns",
                      file_.name()));
    }
    return chosen;
  }

 private:
  size_t id_column(Role role, std::string_view wanted) const {
    if (!wanted.empty()) return given_column(role, wanted);
    const auto found = find_columns(table_.header, role, "");
    if (found.empty()) {
      file_.fail(table_.first_line,
                 fmt::format("none of the columns {0} has a usual name for the {1}; give --columns "
                             "{1}=NAME_OR_NUMBER",
                             listed(all_), key_of(role)));
    }
    return sole(role, found);
  }

  size_t given_column(Role role, std::string_view wanted) const {
    const auto number = column_number(wanted);
    if (number && *number < table_.width()) return *number;
    const auto found = find_columns(table_.header, role, wanted);
    if (found.empty()) {
      throw UsageError(fmt::format("{}: it has no column {}; give --columns {}= one of {}",
                                   file_.name(), excerpt(wanted), key_of(role), listed(all_)));
    }
    return sole(role, found);
  }

  size_t sole(Role role, std::span<const size_t> found) const {
    if (found.size() > 1) {
      file_.fail(table_.first_line,
                 fmt::format("each of the columns {0} could be the {1}; choose with --columns "
                             "{1}=NAME_OR_NUMBER",
                             listed(found), key_of(role)));
    }
    return found.front();
  }

  void choose_time(CsvColumns& chosen, std::string_view wanted, const Note& note) const {
    std::vector<size_t> named;
    std::vector<size_t> clocks;
    std::vector<size_t> suspects;  // what else might order the events
    for (const size_t column : all_) {
      if (column == chosen.user || column == chosen.item) continue;
      const bool usual = is_name_for(Role::time, name(column));
      if (mostly(column, is_time_of_day)) {
        (usual || table_.header.empty() ? clocks : suspects).push_back(column);
      } else if (usual) {
        named.push_back(column);
      } else if (mostly(column, looks_like_time) || hints_at_time(name(column))) {
        suspects.push_back(column);
      }
    }

    if (!wanted.empty()) {
      chosen.time = given_column(Role::time, wanted);
    } else if (!named.empty()) {
      chosen.time = sole(Role::time, named);
    }
    if (chosen.time && clocks.size() == 1 && mostly(*chosen.time, is_bare_date)) {
      chosen.time_of_day = clocks.front();
    } else {
      suspects.insert(suspects.end(), clocks.begin(), clocks.end());
    }
    if (!wanted.empty()) return;

    if (!chosen.time && !suspects.empty()) {
      file_.fail(fmt::format(
          "column {} may hold the time; give --columns time=NAME_OR_NUMBER, or time=none to keep "
          "the order of the file",
          listed(std::span(suspects).first(1))));
    }
    if (!chosen.time) {
      note(fmt::format("{}: no column holds a time, so events keep the order of the file.",
                       file_.name()));
    } else if (!suspects.empty()) {
      note(fmt::format("{}: the time is column {}, not {}. --columns time=NAME chooses another.",
                       file_.name(), listed(named), listed(suspects)));
    }
  }

  // Whether more than half of the column's filled cells in the sample pass.
  bool mostly(size_t column, bool (*test)(std::string_view)) const {
    int balance = 0;
    for (const auto& row : table_.sample) {
      if (column < row.size() && !row[column].empty()) balance += test(row[column]) ? 1 : -1;
    }
    return balance > 0;
  }

  std::string_view name(size_t column) const {
    return table_.header.empty() ? std::string_view() : table_.header[column];
  }

  std::string listed(std::span<const size_t> columns) const {
    std::string list;
    for (const size_t column : columns.first(std::min(columns.size(), kMaxListed))) {
      if (!list.empty()) list += ", ";
      list += name(column).empty() ? std::to_string(column + 1) : excerpt(name(column));
    }
    return columns.size() > kMaxListed ? list + ", ..." : list;
  }

  const TextFile& file_;
  const CsvTable& table_;
  std::vector<size_t> all_;
};

}  // namespace

CsvColumns choose_columns(const TextFile& file, const CsvTable& table, const Columns& wanted,
                          const Note& note) {
  return Chooser(file, table).choose(wanted, note);
}

}  // namespace hyperclr
