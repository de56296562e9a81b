#include "model/data/log/read.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "model/data/log/filters.h"
#include "model/data/log/formats.h"
#include "model/data/log/ties.h"
#include "model/data/log/time_column.h"
#include "model/errors.h"
#include "model/io/text.h"

namespace hyperclr {
namespace {

void check_call(Paths files, const ReadOptions& options) {
  if (files.empty()) throw UsageError("no log was given; name one or more files");
  if (std::ranges::count(files, "-") > 1) {
    throw UsageError("standard input can be read only once; give '-' once");
  }
  const bool has_columns = options.format != Format::lines && options.format != Format::pairs;
  if (!has_columns && options.columns != Columns{}) {
    throw UsageError("--columns does not apply to lines or pairs; drop it, or give --format csv");
  }
  for (const std::string& id : options.filters.drop_users) {
    if (!is_printable(id)) {
      throw UsageError(fmt::format("--drop-user cannot take {}; give an id", excerpt(id)));
    }
  }
}

// With a date that needs no other option to be read.
Filters settled_filters(const ReadOptions& options) {
  Filters filters = options.filters;
  try {
    if (filters.since.empty()) return filters;
    const int64_t since = parse_time(filters.since, options.date_order);
    if (parse_date_time(filters.since)) filters.since = format_time(since);
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("--since: {}", error.what()));
  }
  return filters;
}

ReadOptions to_remember(const Reading& reading, Filters filters, bool ties_shuffled) {
  for (Where& where : filters.where) where.remembered = true;
  Precedent precedent{.ties_shuffled = ties_shuffled};
  for (const auto* layouts : {&reading.layouts, &reading.options.precedent.layouts}) {
    for (const Layout& layout : *layouts) {
      if (std::ranges::count(precedent.layouts, layout) == 0) precedent.layouts.push_back(layout);
    }
  }
  return {.ties = reading.options.ties,
          .skip_bad_rows = reading.options.skip_bad_rows,
          .filters = std::move(filters),
          .precedent = std::move(precedent)};
}

Log read_files(Paths files, const ReadOptions& options, bool whole_histories, const Note& note) {
  check_call(files, options);
  const Filters filters = settled_filters(options);
  Reading reading{options, note ? note : [](std::string_view /*unheard*/) {}, whole_histories};
  for (const auto& path : files) read_any_format(path, reading);
  reading.tallies.report(filters, reading.note);
  if (reading.events.empty()) {
    throw std::runtime_error(
        fmt::format("{}: it holds no events; check the path", escaped(files.front().string())));
  }

  Log log = std::move(reading.events).into_log(reading.note);
  apply_filters(log, filters, reading.note);
  note_placeholder_users(log, reading.note);
  order_ties(log, options, reading.note);
  log.reading = to_remember(reading, filters, log.ties_shuffled);
  return log;
}

void share_items(std::span<Log* const> logs) {
  IdTable all;
  for (const Log* log : logs) {
    for (const std::string& id : log->item_ids) all.number(id);
  }
  std::vector<std::string> ids = IdTable(all).release();
  const auto sorted = sort_by_hash(ids);
  for (Log* log : logs) {
    std::vector<int32_t> renumbered;
    renumbered.reserve(log->item_ids.size());
    for (const std::string& id : log->item_ids) renumbered.push_back(sorted[all.number(id)]);
    for (int32_t& item : log->histories.items) item = renumbered[item];
    log->item_ids = ids;
  }
}

}  // namespace

Log read_log(Paths files, const ReadOptions& options, const Note& note) {
  return read_files(files, options, /*whole_histories=*/false, note);
}

Parts read_parts(Paths train, Paths valid, Paths test, const ReadOptions& options,
                 const Note& note) {
  Parts parts{.train = read_log(train, options, note)};
  ReadOptions held_out = options;
  held_out.filters.dedupe = false;
  held_out.filters.min_count = 1;
  held_out.precedent = parts.train.reading.precedent;
  if (!valid.empty()) parts.valid = read_files(valid, held_out, /*whole_histories=*/true, note);
  if (!test.empty()) parts.test = read_files(test, held_out, /*whole_histories=*/true, note);
  share_items(std::array{&parts.train, &parts.valid, &parts.test});
  return parts;
}

}  // namespace hyperclr
