#include "model/data/read/lists.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <ranges>
#include <unordered_map>
#include <unordered_set>

#include "model/base/phrase.h"
#include "model/base/text.h"
#include "model/data/read/column_names.h"
#include "model/data/read/csv_table.h"
#include "model/data/read/spelling.h"
#include "model/data/read/text_mark.h"

namespace hyperclr {
namespace {

struct TitleTable : LogTable {
  size_t id = 0;
  size_t title = 1;
};

// The one that splits the most rows. Titles hold any punctuation, so among equals it is the one
// that comes first, right after the id.
std::string_view title_separator(const TextFile& file) {
  return std::ranges::max(kSeparators, {}, [&](std::string_view separator) {
    std::pair<int, ptrdiff_t> score{0, 0};
    for (const LogTable::Row& row : split_opening(file, separator)) {
      if (row.size() > 1) score = {score.first + 1, score.second - std::ssize(row.front())};
    }
    return score;
  });
}

std::optional<size_t> first_called(const LogTable::Row& row,
                                   std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    if (const auto found = columns_called(row, name); !found.empty()) return found.front();
  }
  return std::nullopt;
}

std::optional<size_t> id_column(const LogTable::Row& header) {
  const auto usual = usual_columns(header, ColumnRole::item);
  return usual.empty() ? first_called(header, {"id"}) : usual.front();
}

// A header of unknown names, or a heading above it, is just a row whose id no item has.
TitleTable find_titles(const TextFile& file) {
  TitleTable table;
  table.separator = title_separator(file);
  const auto rows = split_opening(file, table.separator);
  for (size_t line = 0; line < rows.size(); ++line) {
    const LogTable::Row& row = rows[line];
    if (row.size() < 2) continue;
    table.bare_width = table.bare_width == 0 ? row.size() : std::min(table.bare_width, row.size());
    const auto title = first_called(row, {"title", "name", "product_name", "prod_name", "item_name",
                                          "product_title", "item_title", "movie_title"});
    const auto id = id_column(row);
    if (!id || !title) continue;
    table.first_line = static_cast<int64_t>(line + 1);
    table.header = row;
    table.id = *id;
    table.title = *title;
    break;
  }
  return table;
}

// In a table of two columns, further cells are the rest of a title that lacked its quotes.
std::string title_of(const Cells& cells, const TitleTable& table) {
  std::string title(cells[table.title]);
  for (size_t next = 2; table.width() == 2 && table.title == 1 && next < cells.size(); ++next) {
    if (!cells[next].empty()) title.append(table.separator).append(" ").append(cells[next]);
  }
  std::ranges::replace_if(title, [](char c) { return c == '\n' || c == '\t'; }, ' ');
  return title;
}

struct IdListTable : LogTable {
  size_t id = 0;
};

bool is_filled(const std::string& cell) { return !cell.empty(); }

// Below a header, most rows are as wide as it is, and not all look like headers.
bool heads_ids(std::span<const LogTable::Row> rows) {
  const LogTable::Row& header = rows.front();
  if (std::ranges::count_if(header, is_filled) < 2 || !id_column(header)) return false;
  int as_wide = 0;
  int others = 0;
  for (const LogTable::Row& row : rows.subspan(1)) {
    if (std::ranges::none_of(row, is_filled) || row == header) continue;
    ++(row.size() == header.size() ? as_wide : others);
  }
  const auto is_data = [&](const LogTable::Row& row) {
    return row.size() == header.size() && std::ranges::any_of(row, is_filled) && !id_column(row);
  };
  return as_wide > others && std::ranges::any_of(rows, is_data);
}

// An id may hold a separator, so a list is a table only if a header names the item or if, as a
// spreadsheet leaves them, the rows are of one width and all further cells are empty.
std::optional<IdListTable> find_id_column(const TextFile& file) {
  for (const std::string_view separator : kSeparators) {
    const auto rows = split_opening(file, separator);
    const auto first = std::ranges::find_if(rows, [](const auto& row) { return row.size() > 1; });
    if (first == rows.end()) continue;
    const auto is_padded = [&](const LogTable::Row& row) {
      const size_t ids = row.size() == first->size() ? 1 : 0;
      return std::ranges::none_of(row | std::views::drop(ids), is_filled);
    };
    IdListTable table;
    table.separator = separator;
    if (std::ranges::all_of(rows, is_padded)) return table;
    for (auto header = first; header != rows.end(); ++header) {
      if (!heads_ids({header, rows.end()})) continue;
      table.id = id_column(*header).value_or(0);
      table.first_line = header - rows.begin() + 2;
      return table;
    }
  }
  return std::nullopt;
}

// "a, b" in quotes is one id, and so is a, b without them.
std::string id_of_line(std::string_view line) {
  CsvParser parser("\t");
  const bool quoted = line.starts_with('"') && parser.feed(line) && parser.cells().size() == 1;
  return std::string(quoted ? parser.cells().front() : line);
}

constexpr std::string_view kOneIdALine =
    "write one id on each line, or put a header such as item_id above the ids";

// Only names that no item would have: a list may well start with "book".
bool is_header(std::string_view line) {
  return !has_digit(line) && std::ranges::any_of(kSeparators, [&](std::string_view separator) {
    CsvParser parser(separator);
    const Cells& cells = parser.split(line);
    const LogTable::Row row(cells.begin(), cells.end());
    return first_called(row, {"item_id", "product_id", "article_id", "sku"}) ||
           (row.size() == 1 && first_called(row, {"item", "id"}));
  });
}

// Fails if an item that `ids` lack is among them in another spelling.
void check_spelling(const Origin& origin, std::span<const std::string> ids,
                    std::span<const std::string> item_ids) {
  const std::unordered_set<std::string_view> listed(ids.begin(), ids.end());
  for (const auto [item, id] : find_respellings(item_ids, ids)) {
    if (listed.contains(item_ids[item])) continue;
    origin.fail(fmt::format(
        "{} is no item, but respells the item {}; save the ids as text, spelled as in the log",
        excerpt(ids[id]), excerpt(item_ids[item])));
  }
}

void check_id_list(const Origin& origin, std::span<const std::string> ids,
                   std::span<const std::string> item_ids) {
  const std::unordered_set<std::string_view> items(item_ids.begin(), item_ids.end());
  const auto is_item = [&](std::string_view id) { return items.contains(id); };
  if (items.empty() || std::ranges::all_of(ids, is_item)) return;
  check_spelling(origin, ids, item_ids);

  // Ids often hold spaces, so those part a line only where no line is an item.
  const std::string_view separators = std::ranges::any_of(ids, is_item) ? ",;|[]" : ",;|[]: ";
  std::vector<std::string> parts;
  for (const std::string_view id : ids) {
    if (is_item(id) || id.find_first_of(separators) == std::string_view::npos) continue;
    for (size_t begin = 0, end = 0; end < id.size(); begin = end + 1) {
      end = std::min(id.find_first_of(separators, begin), id.size());
      const std::string_view part = trimmed(id.substr(begin, end - begin));
      if (is_item(part)) {
        origin.fail(fmt::format("{} is no item, but holds the item {}; {}", excerpt(id),
                                excerpt(part), kOneIdALine));
      }
      parts.emplace_back(part);
    }
  }
  if (const auto found = find_respellings(item_ids, parts); !found.empty()) {
    const auto [item, part] = found.front();
    origin.fail(fmt::format("a line holds {} beside other text, and means the item {}; {}",
                            excerpt(parts[part]), excerpt(item_ids[item]), kOneIdALine));
  }
}

void add_id(std::vector<std::string>& ids, std::string_view id) {
  id = without_mark(id);
  if (id.empty()) return;
  if (id.find('\t') != std::string_view::npos) {
    throw BadRow(fmt::format("{} has several columns; {}", excerpt(id), kOneIdALine));
  }
  check_id("item", id);
  ids.emplace_back(id);
}

}  // namespace

std::vector<std::string> read_titles(const std::filesystem::path& path,
                                     std::span<const std::string> item_ids, const Note& note,
                                     const std::string& encoding) {
  RawFile raw(path);
  TextFile file(raw, encoding);
  const TitleTable table = find_titles(file);
  std::unordered_map<std::string_view, size_t> numbers;
  for (size_t item = 0; item < item_ids.size(); ++item) numbers.emplace(item_ids[item], item);

  std::vector<std::string> titles(item_ids.size());
  const bool marked = has_marks(table.header);
  const auto as_text = [&](std::string_view cell) { return marked ? without_mark(cell) : cell; };
  std::vector<std::string> ids;
  size_t found = 0;
  BadRows bad_rows(file, /*skip=*/false);
  for_each_csv_row(file, table, bad_rows, [&](const Cells& cells, int64_t line) {
    if (cells.size() <= std::max(table.id, table.title)) return;
    const auto item = numbers.find(ids.emplace_back(as_text(cells[table.id])));
    if (item == numbers.end() || !titles[item->second].empty()) return;
    const std::string& title = titles[item->second] = as_text(title_of(cells, table));
    if (!is_printable(title)) {
      file.fail(line, phrase("the title {} holds a control character or is not UTF-8; correct "
                             "it, or give the file's `encoding`, such as cp1252",
                             excerpt(title)));
    }
    found += title.empty() ? 0 : 1;
  });
  if (found < item_ids.size()) check_spelling(file, ids, item_ids);
  if (found == 0) {
    file.fail(
        "it has a title for no item of the log; write an item's id and then its title on "
        "each line, parted by a comma or a tab");
  }
  if (found < item_ids.size() && note) {
    note(fmt::format("{}: {} of the {} items have no title.", file.name, item_ids.size() - found,
                     item_ids.size()));
  }
  return titles;
}

std::vector<std::string> read_id_list(const std::filesystem::path& path,
                                      const IdListOptions& options) {
  RawFile raw(path);
  TextFile file(raw, options.encoding);
  if (options.refuse_blank && file.first_text().find_first_not_of(",;\"") == std::string::npos) {
    file.fail("it has become blank; to empty a list, leave the header line item_id");
  }
  std::vector<std::string> ids;
  if (const auto table = find_id_column(file)) {
    BadRows bad_rows(file, /*skip=*/false);
    bool any_text = false;
    for_each_csv_row(file, *table, bad_rows, [&](const Cells& cells, int64_t /*line*/) {
      any_text |= !std::ranges::all_of(cells, [](auto cell) { return cell.empty(); });
      if (cells.size() > table->id) add_id(ids, cells[table->id]);
    });
    if (any_text && ids.empty())
      file.fail("its column of ids is empty in every row; check the export");
  }
  while (const auto line = file.next_line()) {
    try {
      const std::string id = id_of_line(trimmed(*line));
      if (!ids.empty() || !is_header(id)) add_id(ids, id);
    } catch (const BadRow& fault) {
      file.fail(file.line(), fault.what());
    }
  }
  check_id_list(file, ids, options.item_ids);
  return ids;
}

}  // namespace hyperclr
