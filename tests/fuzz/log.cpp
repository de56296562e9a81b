// Logs, and the lists beside them. The first line holds options, and form feeds part the files.
#include <algorithm>
#include <sstream>
#include <vector>

#include "api/programs/stats_text.h"
#include "model/data/read/lists.h"
#include "model/data/read/read.h"
#include "model/data/read/write.h"
#include "tests/fuzz/target.h"

namespace hyperclr::fuzz {
namespace {

namespace fs = std::filesystem;

// Unknown words mean nothing, so that few changes spoil the line.
ReadOptions options_of(std::string_view line) {
  ReadOptions options;
  while (!line.empty()) {
    std::string_view value = take_until(line, " ");
    const std::string word(take_until(value, ":"));
    if (format_names().contains(word)) options.format = format_names().at(word);
    if (ties_names().contains(word)) options.ties = ties_names().at(word);
    if (date_order_names().contains(word)) options.date_order = date_order_names().at(word);
    if (word == "skip") options.skip_bad_rows = true;
    if (word == "columns") options.columns = parse_columns(value);
    if (word == "where") options.filters.where.push_back(parse_where(value));
    if (word == "since") options.filters.since = value;
    if (word == "until") options.filters.until = value;
    if (word == "encoding") options.encoding = value;
    if (word == "drop") options.filters.drop_users.emplace_back(value);
    if (word == "dedupe") options.filters.dedupe = true;
    if (word == "core") options.filters.min_count = 2;
  }
  return options;
}

void check(const Log& log) {
  const Histories& histories = log.histories;
  require(histories.offsets.size() == log.user_ids.size() + 1 &&
              histories.offsets.back() == std::ssize(histories.items) &&
              (histories.times.empty() || histories.times.size() == histories.items.size()),
          "the sizes agree");
  for (int32_t user = 0; user < log.histories.users(); ++user) {
    require(histories.offsets[user] < histories.offsets[user + 1], "a user has events");
    if (histories.times.empty()) continue;
    require(std::is_sorted(histories.times.begin() + histories.offsets[user],
                           histories.times.begin() + histories.offsets[user + 1]),
            "a history is oldest first");
  }
  for (const int32_t item : histories.items) check_message(log.item_ids.at(item));
  std::ranges::for_each(log.user_ids, check_message);
}

void check_outputs(const Log& log) {
  std::ostringstream stats;
  write_stats(log, stats);
  const std::string text = stats.str();
  for (std::string_view rest = text; !rest.empty();) check_message(take_until(rest, "\n"));

  // Such a row cannot be told from a repeated header.
  if (std::ranges::count(log.user_ids, "user_id") > 0 && log.histories.times.empty()) return;
  std::ostringstream csv;
  write_csv(log, csv);
  Log copy;
  const std::vector file{saved("copy", csv.str())};
  require(accepted([&] { copy = read_log(file, {.ties = Ties::file}, {}); }),
          "a written log can be read", csv.str());
  require(copy.user_ids == log.user_ids && copy.item_ids == log.item_ids &&
              copy.histories.items == log.histories.items &&
              copy.histories.times == log.histories.times,
          "a written log reads back the same", csv.str());
}

void read_as_lists(const fs::path& file) {
  const std::vector<std::string> items{"a", "b", "1", "2"};
  accepted([&] { std::ranges::for_each(read_id_list(file), check_message); });
  accepted([&] {
    for (const std::string& title : read_titles(file, items, check_message)) {
      require(is_printable(title), "a title is safe for a terminal", title);
    }
  });
}

}  // namespace

void try_input(std::string_view input) {
  const std::string_view line = take_until(input, "\n");
  std::vector files{saved("first", take_until(input, "\f"))};
  if (!input.empty()) files.push_back(saved("second", input));
  const LogSource first = files.front();
  const LogSource last = files.back();

  if (line.starts_with("list")) return read_as_lists(files.front());
  accepted([&] {
    const ReadOptions options = options_of(line);
    if (line.starts_with("parts")) {
      const Parts parts = read_parts(first, {}, last, options, check_message);
      for (const Log* log : {&parts.train, &parts.valid, &parts.test}) check(*log);
    } else if (line.starts_with("later")) {
      check(read_log(last, read_log(first, options, check_message).reading, check_message));
    } else {
      const Log log = read_log(files, options, check_message);
      check(log);
      check_outputs(log);
    }
  });
}

}  // namespace hyperclr::fuzz
