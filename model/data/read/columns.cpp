#include "model/data/read/columns.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "include/hyperclr/errors.h"
#include "model/base/phrase.h"
#include "model/base/text.h"
#include "model/data/read/column_names.h"
#include "model/data/read/dates.h"
#include "model/data/read/layouts.h"
#include "model/data/read/limits.h"
#include "model/data/read/time_column.h"

namespace hyperclr {
namespace {

bool is_time_of_day(std::string_view text) {
  return parse_time_of_day(text) && !parse_date_time(text);
}

bool is_bare_date(std::string_view text) {
  return parse_date_time(text) && text.find(':') == std::string_view::npos;
}

bool is_bracketed(std::string_view text) { return text.starts_with('[') && text.ends_with(']'); }

class Chooser {
 public:
  Chooser(const Origin& origin, const LogTable& table) : origin_(origin), table_(table) {}

  ChosenColumns choose(const Columns& wanted, const Note& note) const {
    ChosenColumns chosen{.user = id_column(ColumnRole::user, wanted.user),
                         .item = id_column(ColumnRole::item, wanted.item)};
    check_one_item_a_row(chosen.item, chosen.user);
    const auto visits = visit_columns(table_.header);
    if (wanted.user.empty() && !visits.empty() && visits.front() != chosen.user) {
      chosen.visit = visits.front();
    }
    if (wanted.time.empty()) {
      find_time(chosen, note);
    } else if (wanted.time != "none") {
      take_given_time(chosen, wanted.time, note);
    }
    if (chosen.user == chosen.item || chosen.time == chosen.user || chosen.time == chosen.item) {
      throw UsageError(
          phrase("{}: the user, the item and the time need a column each; correct `columns`",
                 origin_.name));
    }
    chosen.type = detail_column(ColumnRole::type, wanted.type, chosen);
    chosen.basket = detail_column(ColumnRole::basket, wanted.basket, chosen);
    chosen.quantity = detail_column(ColumnRole::quantity, wanted.quantity, chosen);
    return chosen;
  }

 private:
  // A log can do without these, so of several that fit, the first serves.
  std::optional<size_t> detail_column(ColumnRole role, std::string_view wanted,
                                      const ChosenColumns& chosen) const {
    if (wanted == "none") return std::nullopt;
    if (!wanted.empty()) return given_column(role, wanted);
    std::vector<size_t> found = usual_columns(table_.header, role);
    if (role == ColumnRole::type) {
      std::vector<size_t> by_values = table_.all_columns();
      std::erase_if(by_values, [&](size_t at) { return !table_.mostly(at, is_event_type); });
      found.insert(found.end(), by_values.begin(), by_values.end());
    } else if (role == ColumnRole::basket) {
      const auto order = order_column(table_.header);
      if (order && table_.find("Name") == std::vector{*order}) found.push_back(*order);
    }
    std::erase_if(found, [&](size_t at) {
      return at == chosen.user || at == chosen.item || at == chosen.time;
    });
    return found.empty() ? std::nullopt : std::optional(found.front());
  }

  size_t id_column(ColumnRole role, std::string_view wanted) const {
    if (!wanted.empty()) return given_column(role, wanted);
    const auto found = usual_columns(table_.header, role);
    if (found.empty()) {
      if (role == ColumnRole::item) {
        const auto hint = std::ranges::find_if(table_.header, [](const std::string& name) {
          return hints_at_items(name) && has_digit(name);
        });
        if (hint != table_.header.end()) check_one_item_a_row(hint - table_.header.begin(), {});
      }
      origin_.fail(table_.first_line,
                   phrase("none of the columns {0} has a usual name for the {1}; give `columns` "
                          "{1}=NAME_OR_NUMBER{2}",
                          table_.listed(), key_of(role), what_is_no_column()));
    }
    return sole(role, found);
  }

  size_t given_column(ColumnRole role, std::string_view wanted) const {
    const auto found = table_.find(wanted);
    if (found.empty()) {
      throw UsageError(phrase("{}: it has no column {}; give `columns` {}= one of {}{}",
                              origin_.name, excerpt(wanted), key_of(role), table_.listed(),
                              what_is_no_column()));
    }
    return sole(role, found);
  }

  std::string what_is_no_column() const {
    if (table_.format == Format::parquet) return ". Lists are no columns; explode them first";
    if (table_.format != Format::jsonl) return "";
    return fmt::format(". Keys count within the limits of the first {} lines and a depth of {}",
                       kOpeningLines, kMaxKeyDepth);
  }

  // Reading one of several item columns, or a list as one id, would lose items unnoticed.
  void check_one_item_a_row(size_t item, std::optional<size_t> user) const {
    if (table_.header.empty()) return;
    const auto numbered = numbered_like(table_.header, item);
    if (numbered.size() > 1 && std::ranges::count(numbered, user) == 0) {
      origin_.fail(fmt::format(
          "the numbered columns {} put several items in a row; reshape it to one item a row, as "
          "pandas.melt or a spreadsheet's Unpivot does",
          listed(numbered)));
    }
    const bool plural = is_plural(table_.name(item));
    if (!plural && !table_.mostly(item, is_bracketed)) return;
    for (const LogTable::Row& row : table_.sample) {
      if (item >= row.size() || row[item].find_first_of(",;|") == std::string::npos) continue;
      origin_.fail(fmt::format(
          "column {} holds lists of items, such as {}; reshape it to one item a row, as pandas' "
          "str.split and explode do",
          listed({item}), excerpt(row[item])));
    }
  }

  size_t sole(ColumnRole role, const std::vector<size_t>& found) const {
    if (found.size() > 1) fail_between(role, found);
    return found.front();
  }

  [[noreturn]] void fail_between(ColumnRole role, const std::vector<size_t>& columns) const {
    std::string choices;
    for (const size_t column : std::span(columns).first(std::min<size_t>(columns.size(), 4))) {
      choices += phrase("{}`columns` {}={}", choices.empty() ? "" : " or ", key_of(role),
                        as_argument(table_.label(column)));
    }
    origin_.fail(table_.first_line,
                 fmt::format("each of the columns {} could be the {}; choose with {}{}",
                             listed(columns), key_of(role), choices, layout_advice(table_)));
  }

  // The columns that might order the events.
  struct TimeCandidates {
    std::vector<size_t> named;     // with a usual name
    std::vector<size_t> clocks;    // with only a time of day
    std::vector<size_t> suspects;  // by their values or their name
  };

  TimeCandidates time_candidates(const ChosenColumns& chosen) const {
    TimeCandidates found;
    for (size_t column = 0; column < table_.width(); ++column) {
      if (column == chosen.user || column == chosen.item) continue;
      if (table_.mostly(column, is_time_of_day)) {
        found.clocks.push_back(column);
      } else if (is_name_for(ColumnRole::time, table_.name(column))) {
        found.named.push_back(column);
      } else if (table_.mostly(column, looks_like_time) || hints_at_time(table_.name(column))) {
        found.suspects.push_back(column);
      }
    }
    return found;
  }

  void take_given_time(ChosenColumns& chosen, std::string_view wanted, const Note& note) const {
    const size_t plus = wanted.find('+');
    if (plus != std::string_view::npos && std::ranges::count(table_.header, wanted) == 0) {
      chosen.time = given_column(ColumnRole::time, wanted.substr(0, plus));
      chosen.time_of_day = given_column(ColumnRole::time, wanted.substr(plus + 1));
      return;
    }
    chosen.time = given_column(ColumnRole::time, wanted);
    const auto clocks = time_candidates(chosen).clocks;
    if (!clocks.empty() && table_.mostly(*chosen.time, is_bare_date)) {
      note(phrase("{}: the time of day in column {} is unused. `columns` time={}+{} adds it.",
                  origin_.name, listed({clocks.front()}), *chosen.time + 1, clocks.front() + 1));
    }
  }

  void find_time(ChosenColumns& chosen, const Note& note) const {
    auto [named, clocks, suspects] = time_candidates(chosen);
    if (named.size() == 2 && is_day_of(named[0], named[1])) named = {named[1]};
    if (named.size() == 2 && is_day_of(named[1], named[0])) named = {named[0]};
    if (!named.empty()) {
      chosen.time = sole(ColumnRole::time, named);
      if (table_.mostly(*chosen.time, is_bare_date)) {
        chosen.time_of_day = time_within_day(*chosen.time, clocks, suspects);
      }
      if (!suspects.empty()) {
        note(phrase("{}: the time is column {}, not {}. `columns` time=NAME chooses another.",
                    origin_.name, listed(named), listed(suspects)));
      }
      return;
    }
    suspects.insert(suspects.end(), clocks.begin(), clocks.end());
    if (!suspects.empty()) {
      origin_.fail(
          phrase("the time may be in column {}; give `columns` time=NAME_OR_NUMBER, or "
                 "time=none to keep the order of the file",
                 listed(suspects)));
    }
    note(fmt::format("{}: found no time column, so events keep the order of the file.",
                     origin_.name));
  }

  // Whether one column only repeats the date of the other, in some time zone.
  bool is_day_of(size_t day, size_t time) const try {
    constexpr int64_t kHour = 3600 * kSecond;
    const auto agrees = [&](const LogTable::Row& row) {
      const int64_t noon = parse_time(row.at(day)) + 12 * kHour;
      return std::abs(parse_time(row.at(time)) - noon) <= 26 * kHour;
    };
    return table_.mostly(day, is_bare_date) && !table_.mostly(time, is_bare_date) &&
           std::ranges::all_of(table_.sample, agrees);
  } catch (const std::exception&) {
    return false;
  }

  // A bare date ties a whole day's events, so a column that could order them is never passed over.
  std::optional<size_t> time_within_day(size_t date, const std::vector<size_t>& clocks,
                                        const std::vector<size_t>& suspects) const {
    if (clocks.size() == 1 && is_name_for(ColumnRole::time, table_.name(clocks.front())))
      return clocks.front();
    if (!clocks.empty()) {
      origin_.fail(
          phrase("column {0} may hold the time of day; give `columns` time={1}+{2} to add it "
                 "to the date, or time={1}",
                 listed({clocks.front()}), date + 1, clocks.front() + 1));
    }
    for (const size_t column : suspects) {
      if (table_.mostly(column, looks_like_time) && !table_.mostly(column, is_bare_date)) {
        fail_between(ColumnRole::time, {date, column});
      }
    }
    return std::nullopt;
  }

  std::string listed(const std::vector<size_t>& columns) const { return table_.listed(columns); }

  const Origin& origin_;
  const LogTable& table_;
};

}  // namespace

ChosenColumns choose_columns(const Origin& origin, const LogTable& table, const Columns& wanted,
                             const Note& note) {
  return Chooser(origin, table).choose(wanted, note);
}

}  // namespace hyperclr
