#include "model/data/read/row_filter.h"

#include <fmt/core.h>

#include <algorithm>

#include "include/hyperclr/errors.h"
#include "model/base/phrase.h"
#include "model/base/text.h"
#include "model/data/read/layouts.h"
#include "model/data/read/spelling.h"

namespace hyperclr {
namespace {

constexpr size_t kMaxKinds = 8;

std::optional<size_t> column_of(const Where& where, const Origin& origin, const LogTable& table,
                                const Precedent& precedent) {
  const auto found = table.find(where.column);
  const bool other_numbering =
      where.remembered && column_number(where.column) && !follows_precedent(table, precedent);
  if (found.size() == 1 && !other_numbering) return found.front();
  if (where.remembered && (found.empty() || other_numbering)) return std::nullopt;
  throw UsageError(phrase("{}: it has {} column {}; give `where` the name or number of one of {}",
                          origin.name, found.empty() ? "no" : "more than one",
                          excerpt(where.column), table.listed()));
}

}  // namespace

void Tally::add(std::string_view value) {
  const auto known = std::ranges::find(counts_, value, &std::pair<std::string, int64_t>::first);
  if (known != counts_.end()) {
    ++known->second;
  } else if (counts_.size() < kMaxKinds) {
    counts_.emplace_back(value, 1);
  } else {
    ++others_;
  }
}

int64_t Tally::total() const {
  int64_t total = others_;
  for (const auto& [value, count] : counts_) total += count;
  return total;
}

std::string Tally::listed() const {
  auto counts = counts_;
  std::ranges::sort(counts, {},
                    [](const auto& kind) { return std::pair(-kind.second, kind.first); });
  std::string list;
  for (const auto& [value, count] : counts) {
    list += fmt::format("{}{} ({})", list.empty() ? "" : ", ", excerpt(value), count);
  }
  return others_ == 0 ? list : fmt::format("{} and others ({})", list, others_);
}

bool RowTallies::lacks_id(std::string_view user, std::string_view item) {
  if (is_missing(user)) {
    without_user.add(user);
  } else if (is_missing(item)) {
    without_item.add(item);
  } else {
    return false;
  }
  return true;
}

void RowTallies::report(const Filters& filters, bool any_event, const Note& note) const {
  for (const auto& [place, tally] : conditions) {
    if (tally.kept == tally.rows) continue;
    const std::string column = excerpt(filters.where[place].column);
    if (tally.kept == 0 && !tally.passed_whole) {
      throw std::runtime_error(
          phrase("`where` leaves no row, as column {} holds {}; give values as they stand there",
                 column, tally.dropped.listed()));
    }
    note(phrase("`where` kept {} of {} by column {}, and dropped {}.", tally.kept,
                counted(tally.rows, "row"), column, tally.dropped.listed()));
  }
  for (const auto& [id, tally] : {std::pair{"a user", &without_user}, {"an item", &without_item}}) {
    if (tally->total() == 0) continue;
    const std::string rows =
        fmt::format("{} without {}: {}", counted(tally->total(), "row"), id, tally->listed());
    if (!any_event) {
      throw std::runtime_error(phrase("the log holds no event, but {}; check `columns`", rows));
    }
    note(fmt::format("Left out {}.", rows));
  }
}

RowFilter::RowFilter(const Origin& origin, const LogTable& table, const ReadOptions& options,
                     RowTallies& tallies, const Note& note) {
  for (size_t place = 0; const Where& where : options.filters.where) {
    RowTallies::Outcome& tally = tallies.conditions[place++];
    if (const auto column = column_of(where, origin, table, options.precedent)) {
      tests_.push_back({*column, Condition(where, options.date_order), &tally});
    } else {
      tally.passed_whole = true;
      note(phrase("{}: it lacks column {} of the run's `where`, so all its rows count.",
                  origin.name, excerpt(where.column)));
    }
  }
}

void RowFilter::add_columns_to(std::vector<size_t>& columns) const {
  for (const Test& test : tests_) columns.push_back(test.column);
}

bool RowFilter::passes(const Cells& cells) {
  for (const auto& [column, condition, tally] : tests_) {
    const bool holds = condition.holds(cells[column]);
    ++tally->rows;
    if (!holds) {
      tally->dropped.add(cells[column]);
      return false;
    }
    ++tally->kept;
  }
  return true;
}

}  // namespace hyperclr
