#include "model/data/log/read.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "model/data/log/events.h"
#include "model/data/log/formats.h"
#include "model/data/log/text_file.h"
#include "model/data/log/ties.h"
#include "model/errors.h"
#include "model/io/text.h"

namespace hyperclr {
namespace {

void check_call(std::span<const std::filesystem::path> files, const ReadOptions& options) {
  if (files.empty()) throw UsageError("no log was given; name one or more files");
  const auto& [user, item, time] = options.columns;
  const bool has_columns = options.format != Format::lines && options.format != Format::pairs;
  if (!has_columns && !(user.empty() && item.empty() && time.empty())) {
    throw UsageError("--columns does not apply to lines or pairs; drop it, or give --format csv");
  }
}

void read_file(TextFile& file, const ReadOptions& options, Events& events, const Note& note) {
  switch (options.format) {
    case Format::lines:
      return read_lines(file, events);
    case Format::pairs:
      return read_pairs(file, events);
    case Format::automatic:
    case Format::csv:
      return read_csv(file, options, events, note);
  }
}

}  // namespace

Columns parse_columns(std::string_view text) {
  Columns columns;
  for (size_t begin = 0; begin <= text.size();) {
    const std::string_view part = text.substr(begin, text.find(',', begin) - begin);
    begin += part.size() + 1;

    const size_t equals = std::min(part.find('='), part.size());
    const std::string_view key = trimmed(part.substr(0, equals));
    const std::string_view value = trimmed(part.substr(std::min(equals + 1, part.size())));
    std::string* column = key == "user"   ? &columns.user
                          : key == "item" ? &columns.item
                          : key == "time" ? &columns.time
                                          : nullptr;
    if (column == nullptr || !column->empty() || value.empty()) {
      throw UsageError(
          fmt::format("--columns cannot take {}; write user=NAME_OR_NUMBER,item=...,time=..., each "
                      "at most once",
                      excerpt(part)));
    }
    *column = value;
  }
  return columns;
}

Log read_log(std::span<const std::filesystem::path> files, const ReadOptions& options,
             const Note& note) {
  check_call(files, options);
  const Note tell = note ? note : [](std::string_view /*unheard*/) {};

  Events events;
  for (const auto& path : files) {
    TextFile file(path);
    read_file(file, options, events, tell);
    if (events.times() != 0 && events.times() != events.size()) {
      file.fail(
          "some of the files have times and some do not; add the column, or give --columns "
          "time=none");
    }
  }
  if (events.size() == 0) {
    throw std::runtime_error(
        fmt::format("{}: it holds no events; check the path", escaped(files.front().string())));
  }

  Log log = std::move(events).into_log();
  order_ties(log, options.ties, tell);
  return log;
}

}  // namespace hyperclr
