#include "model/data/read/read.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "include/hyperclr/errors.h"
#include "model/base/phrase.h"
#include "model/base/stop.h"
#include "model/base/text.h"
#include "model/data/read/filters.h"
#include "model/data/read/formats.h"
#include "model/data/read/ties.h"
#include "model/data/read/time_column.h"

namespace hyperclr {
namespace {

void check_call(const LogSource& source, const ReadOptions& options) {
  if (source.empty()) throw UsageError("no log was given; name one or more files");
  if (std::ranges::count(source.files, "-") > 1) {
    throw UsageError("standard input can be read only once; give '-' once");
  }
  const bool has_columns = options.format != Format::lines && options.format != Format::pairs;
  if (!has_columns && source.frame) {
    throw UsageError(
        phrase("a frame has columns, so it is neither lines nor pairs; drop `format`"));
  }
  if (!has_columns && options.columns != Columns{}) {
    throw UsageError(
        phrase("`columns` does not apply to lines or pairs; drop it, or give `format=csv`"));
  }
  for (const auto& [option, ids] : {std::pair{phrase("`drop_users`"), &options.filters.drop_users},
                                    {phrase("`drop_items`"), &options.filters.drop_items}}) {
    const auto wrong = std::ranges::find_if_not(*ids, is_printable);
    if (wrong == ids->end()) continue;
    throw UsageError(fmt::format("{} cannot take {}; give an id", option, excerpt(*wrong)));
  }
}

// With dates that need no other option to be read.
Filters settled_filters(const ReadOptions& options) {
  Filters filters = options.filters;
  for (const auto& [option, date] :
       {std::pair{phrase("`since`"), &filters.since}, {phrase("`until`"), &filters.until}}) {
    if (date->empty()) continue;
    try {
      const int64_t time = parse_time(*date, options.date_order);
      if (parse_date_time(*date)) *date = format_time(time);
    } catch (const UsageError& error) {
      throw UsageError(fmt::format("{}: {}", option, error.what()));
    }
  }
  return filters;
}

ReadOptions to_remember(const Reading& reading, Filters filters, bool ties_shuffled) {
  for (Where& where : filters.where) where.remembered = true;
  filters.until.clear();  // it would drop all that is new in a later log
  Precedent precedent{.ties_shuffled = ties_shuffled};
  for (const auto* layouts : {&reading.layouts, &reading.options.precedent.layouts}) {
    for (const Layout& layout : *layouts) {
      if (std::ranges::count(precedent.layouts, layout) == 0) precedent.layouts.push_back(layout);
    }
  }
  return {.ties = reading.options.ties,
          .encoding = reading.options.encoding,
          .skip_bad_rows = reading.options.skip_bad_rows,
          .filters = std::move(filters),
          .precedent = std::move(precedent)};
}

Log read_source(const LogSource& source, const ReadOptions& options, bool whole_histories,
                const Note& note) {
  check_call(source, options);
  const Filters filters = settled_filters(options);
  Reading reading{options, note ? note : [](std::string_view /*unheard*/) {}, whole_histories};
  for (const auto& path : data_files(source.files)) read_any_format(path, reading);
  if (source.frame) read_frame(*source.frame, reading);
  reading.tallies.report(filters, !reading.events.empty(), reading.note);
  if (reading.events.empty()) {
    if (source.frame) Origin{std::string(kFrameName)}.fail("it holds no events; check its columns");
    Origin{escaped(source.files.front().string())}.fail("it holds no events; check the path");
  }

  Log log = std::move(reading.events).into_log(reading.note);
  std::vector<std::string> types = std::move(reading.types).finish(log.histories, reading.note);
  stop_if_asked();
  apply_filters(log, filters, reading.note);
  stop_if_asked();
  note_placeholders(log, reading.note);
  note_doubles(log, reading.note);
  order_ties(log, options, reading.note);
  log.reading = to_remember(reading, filters, log.ties_shuffled);
  log.reading.precedent.event_types = std::move(types);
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

Log read_log(const LogSource& source, const ReadOptions& options, const Note& note) {
  return read_source(source, options, /*whole_histories=*/false, note);
}

Parts read_parts(const LogSource& train, const LogSource& valid, const LogSource& test,
                 const ReadOptions& options, const Note& note) {
  ReadOptions training = options;
  training.may_shuffle_untimed = false;
  Parts parts{.train = read_log(train, training, note)};
  ReadOptions held_out = training;
  held_out.filters.dedupe = false;
  held_out.filters.min_count = 1;
  held_out.precedent = parts.train.reading.precedent;
  if (!valid.empty()) parts.valid = read_source(valid, held_out, /*whole_histories=*/true, note);
  if (!valid.empty()) held_out.precedent.event_types = parts.valid.type_names();
  if (!test.empty()) parts.test = read_source(test, held_out, /*whole_histories=*/true, note);
  if (!test.empty()) parts.train.reading.precedent.event_types = parts.test.type_names();
  share_items(std::array{&parts.train, &parts.valid, &parts.test});
  return parts;
}

}  // namespace hyperclr
