// The formats whose ids are parted by spaces or tabs, and whose order is the time.

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "include/hyperclr/errors.h"
#include "model/base/phrase.h"
#include "model/base/text.h"
#include "model/data/read/bad_rows.h"
#include "model/data/read/column_names.h"
#include "model/data/read/formats.h"
#include "model/data/read/spelling.h"

namespace hyperclr {
namespace {

using Words = std::span<const std::string_view>;

bool is_header(const TextFile& file, Words words) {
  if (words.size() < 2) return false;
  if (is_name_for(ColumnRole::item, words[0]) && is_name_for(ColumnRole::user, words[1])) {
    file.fail(
        file.line(),
        phrase("the header puts the item before the user; swap the columns, or use `format=csv`"));
  }
  return is_name_for(ColumnRole::user, words[0]) && is_name_for(ColumnRole::item, words[1]);
}

// As `hyperclr_data sequences` prints a log, whose ids may hold spaces. With one tab on each line,
// spaces may still part the items.
bool is_parted_by_tabs(const TextFile& file) {
  ptrdiff_t most = 0;
  for (const std::string& line : file.opening()) {
    const ptrdiff_t tabs = std::ranges::count(trimmed(line), '\t');
    if (tabs == 0 && !trimmed(line).empty() && !line.starts_with('#')) return false;
    if (line.find("\t\t") == std::string::npos) most = std::max(most, tabs);
  }
  return most > 1;
}

// Calls add(words, line) for every line but empty ones, comments and a header.
template <class Add>
void for_each_row(TextFile& file, Format format, Reading& reading, Add add) {
  for (const Where& where : reading.options.filters.where) {
    if (!where.remembered) {
      throw UsageError(
          phrase("`where` does not apply to lines or pairs; drop it, or give `format=csv`"));
    }
  }
  BadRows bad_rows(file, reading.options.skip_bad_rows);
  std::vector<std::string_view> words;
  const bool by_tabs = format == Format::lines && is_parted_by_tabs(file);
  bool first = true;
  bool any_whole = false;
  while (const auto line = file.next_line()) {
    const bool has_tabs = by_tabs && trimmed(*line).find('\t') != std::string_view::npos;
    split_words(*line, words, has_tabs ? '\t' : ' ');
    if (words.empty() || words.front() == "#") continue;
    if (std::exchange(first, false) && is_header(file, words)) continue;
    try {
      // "7,12,2024-03-12 15:50" would pass for a pair.
      if (!has_tabs && words.front().find_first_of(",;") != std::string_view::npos) {
        throw BadRow(phrase("{} looks like CSV; give `format=csv`", excerpt(*line)));
      }
      check_id("user", words.front());
      for (const std::string_view item : Words(words).subspan(1)) check_id("item", item);
      add(words, *line);
      any_whole = true;
    } catch (const BadRow& fault) {
      bad_rows.add(file.line(), fault.what());
    }
  }
  bad_rows.report(any_whole, reading.note);
  reading.layouts.push_back({.format = format});
}

}  // namespace

void read_lines(TextFile& file, Reading& reading) {
  std::vector<bool> has_line;
  for_each_row(file, Format::lines, reading, [&](Words words, std::string_view line) {
    if (words.size() < 2) {
      throw BadRow(
          phrase("{} is not 'user item item ...', parted by spaces; correct it, or check `format`",
                 excerpt(line)));
    }
    bool any_added = false;
    for (const std::string_view item : words.subspan(1)) {
      if (reading.tallies.lacks_id(words.front(), item)) continue;
      reading.events.add(words.front(), item);
      any_added = true;
    }
    if (!any_added) return;

    // Otherwise a table of "user item time" would pass, with its times for items.
    const size_t user = reading.events.last_user();
    has_line.resize(std::max(has_line.size(), user + 1));
    if (has_line[user]) {
      file.fail(file.line(), phrase("user {} has a line already; if each line is one event, give "
                                    "`format=pairs` or `format=csv`",
                                    excerpt(words.front())));
    }
    has_line[user] = true;
  });
}

void read_pairs(TextFile& file, Reading& reading) {
  for_each_row(file, Format::pairs, reading, [&](Words words, std::string_view line) {
    if (words.size() != 2) {
      throw BadRow(
          phrase("{} is not 'user item', parted by a space; correct it, or give "
                 "`format=lines` for a user on each line, or `format=csv` for a table",
                 excerpt(line)));
    }
    if (!reading.tallies.lacks_id(words[0], words[1])) reading.events.add(words[0], words[1]);
  });
}

}  // namespace hyperclr
