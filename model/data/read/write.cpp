#include "model/data/read/write.h"

#include <csv.h>
#include <fmt/core.h>

#include <algorithm>
#include <ostream>
#include <system_error>

#include "model/base/files.h"
#include "model/base/text.h"
#include "model/data/read/text_mark.h"
#include "model/data/read/time_column.h"

namespace hyperclr {
namespace {

namespace fs = std::filesystem;

std::string csv_cell(const std::string& id) {
  // Bare, a row's first cell could pass for JSON, or lose a byte-order mark.
  const bool odd_start = id.find_first_of("{[") == 0 || id.starts_with(kByteOrderMark);
  if (id.find_first_of(",;\" ") == std::string::npos && !odd_start) return id;
  std::string cell(2 * id.size() + 2, '\0');
  cell.resize(csv_write(cell.data(), cell.size(), id.data(), id.size()));
  return cell;
}

std::string seconds(int64_t time) {
  if (time % kSecond == 0) return std::to_string(time / kSecond);
  return fmt::format("{}.{:06}", time / kSecond, time % kSecond);
}

// A negative number is no formula, and hashed ids often are one.
bool is_unsafe_bare(const std::string& id) {
  const bool is_negative = id.starts_with('-') && std::all_of(id.begin() + 1, id.end(), is_digit);
  return needs_mark(id) && !is_negative;
}

// The cells of the columns that the log has, each after a comma.
std::string details_of(const Log& log, int64_t event) {
  const Events& events = log.histories;
  std::string cells;
  if (!events.types.empty()) cells += ',';
  if (events.type(event) > 0) cells += log.type_names()[events.types[event] - 1];
  if (!events.baskets.empty()) cells += fmt::format(",{}", events.baskets[event]);
  if (!events.quantities.empty()) cells += fmt::format(",{}", events.quantities[event]);
  return cells;
}

}  // namespace

std::string spreadsheet_cell(const std::string& id) {
  return csv_cell(needs_mark(id) ? '\'' + id : id);
}

void write_sequences(const Log& log, std::ostream& out) {
  std::string line;
  for (int32_t user = 0; user < log.histories.users() && out; ++user) {
    line = log.user_ids[user];
    for (const int32_t item : log.histories.of(user)) line.append("\t").append(log.item_ids[item]);
    out << line << '\n';
  }
}

void write_csv(const Log& log, std::ostream& out) {
  const Histories& histories = log.histories;
  const bool marked = std::ranges::any_of(log.user_ids, is_unsafe_bare) ||
                      std::ranges::any_of(log.item_ids, is_unsafe_bare);
  const auto cell = marked ? spreadsheet_cell : csv_cell;
  const auto spell =
      std::ranges::all_of(histories.times, reads_back_as_seconds) ? seconds : format_time;
  out << (marked ? "'user_id,'item_id" : "user_id,item_id");
  if (histories.timed()) out << ",timestamp";
  if (!histories.types.empty()) out << ",event_type";
  if (!histories.baskets.empty()) out << ",basket_id";
  out << (histories.quantities.empty() ? "\n" : ",quantity\n");
  std::string rows;
  for (int32_t user = 0; user < log.histories.users() && out; ++user) {
    const std::string user_cell = cell(log.user_ids[user]);
    rows.clear();
    for (int64_t event = histories.offsets[user]; event < histories.offsets[user + 1]; ++event) {
      rows.append(user_cell).append(",").append(cell(log.item_ids[histories.items[event]]));
      if (!histories.times.empty()) rows.append(",").append(spell(histories.times[event]));
      rows.append(details_of(log, event)).append("\n");
    }
    out << rows;
  }
}

void save_csv(const Log& log, const fs::path& path) {
  const auto write = [&](std::ostream& out) { write_csv(log, out); };
  // Renaming would replace a link, a pipe or a device instead of writing to it.
  std::error_code ignored;
  const fs::file_status status = fs::symlink_status(path, ignored);
  if (fs::exists(status) && !fs::is_regular_file(status)) return write_file(path, write);
  StagedFile(path, write).commit();
}

}  // namespace hyperclr
