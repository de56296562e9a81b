#include "model/data/read/formats.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/base/phrase.h"
#include "model/base/text.h"
#include "model/data/read/csv_table.h"
#include "model/data/read/layouts.h"
#include "model/data/read/limits.h"

namespace hyperclr {
namespace {

// Not every brace: some programs put them around ids.
bool looks_like_json(std::string_view text) {
  if (!text.starts_with('{') && !text.starts_with('[')) return false;
  const std::string_view rest = trimmed(text.substr(1));
  return rest.empty() || rest.find_first_of("\"'{") == 0;
}

// A heading above the objects is then a broken line, and named as one.
bool holds_json(const TextFile& file) {
  const auto objects = std::ranges::count_if(file.opening(), looks_like_json);
  return looks_like_json(file.first_text()) || 2 * objects > std::ssize(file.opening());
}

// Lines or pairs, if an earlier file was, and this one says nothing of itself.
Format remembered_words(const std::optional<LogTable>& table, const ReadOptions& options) {
  const bool is_table = table && (table->separator == "::" || options.columns != Columns{} ||
                                  follows_precedent(*table, options.precedent));
  if (is_table || options.format != Format::automatic) return Format::automatic;
  for (const Layout& layout : options.precedent.layouts) {
    if (layout.format == Format::lines || layout.format == Format::pairs) return layout.format;
  }
  return Format::automatic;
}

[[noreturn]] void fail_without_header(const TextFile& file, const std::optional<LogTable>& table) {
  const std::string by_number =
      phrase("`format=csv` `columns` user=N,item=N,time=N, counting from 1");
  const std::string by_words = phrase(
      "`format=pairs` if each line is 'user item', `format=lines` if it is 'user item item ...'");
  const std::string advice = table ? layout_advice(*table) : "";
  const bool has_columns = table && (table->separator != "\t" || !advice.empty());
  file.fail(fmt::format(
      "no header names the user and the item within the limit of {} lines and {} MiB (the file "
      "starts {}); give {}{}",
      kOpeningLines, kOpeningBytes >> 20, excerpt(file.first_text()),
      has_columns ? by_number
                  : fmt::format("{}, or {}, for columns parted by commas, semicolons or tabs",
                                by_words, by_number),
      advice));
}

void read_text(TextFile& file, Reading& reading) {
  const ReadOptions& options = reading.options;
  if (options.format == Format::lines) return read_lines(file, reading);
  if (options.format == Format::pairs) return read_pairs(file, reading);
  if (file.first_text().empty()) file.fail("it holds no events; check the path");
  if (options.format == Format::jsonl) return read_jsonl(file, reading);
  if (holds_json(file)) {
    if (options.format == Format::csv) file.fail(phrase("it holds JSON; give `format=jsonl`"));
    return read_jsonl(file, reading);
  }
  if (const auto table = table_by_names(file, options)) return read_csv(file, *table, reading);

  const auto table = table_by_shape(file, options);
  const Format words = remembered_words(table, options);
  if (words == Format::lines) return read_lines(file, reading);
  if (words == Format::pairs) return read_pairs(file, reading);
  if (!table) fail_without_header(file, table);
  const Columns known = known_columns(file, *table, options);
  if (table->header.empty() && !(column_number(known.user) && column_number(known.item))) {
    fail_without_header(file, table);
  }
  read_csv(file, *table, reading);
}

}  // namespace

void read_any_format(const std::filesystem::path& path, Reading& reading) {
  RawFile raw(path);
  // After the magic, the first field of a page header or of the footer.
  if (reading.options.format == Format::parquet || raw.starts_with("PAR1\x15")) {
    read_parquet(raw, reading);
  } else {
    TextFile file(raw, reading.options.encoding);
    read_text(file, reading);
  }
  reading.events.end_file(raw.origin());
}

}  // namespace hyperclr
