// JSON Lines: an object on each line. Its keys are the columns, and nested keys join with dots.
// If the item lies in an array, each of its elements makes a row.
#include <fmt/core.h>
#include <simdjson.h>

#include <algorithm>
#include <map>
#include <utility>

#include "model/base/text.h"
#include "model/data/read/column_names.h"
#include "model/data/read/formats.h"
#include "model/data/read/limits.h"
#include "model/data/read/table_reader.h"

namespace hyperclr {
namespace {

namespace json = simdjson::ondemand;

// A number as it is spelled, true or false, or nothing for null. On demand, simdjson has not
// checked it.
std::string_view bare_text(json::value& value) {
  const std::string_view text = trimmed(value.raw_json_token());
  // Python writes the last three.
  if (text == "null" || text == "NaN" || text == "Infinity" || text == "-Infinity") return {};
  const auto in_number = [](char c) {
    return is_digit(c) || c == '.' || c == '-' || c == '+' || to_lower(c) == 'e';
  };
  if (text == "true" || text == "false" || std::ranges::all_of(text, in_number)) return text;
  throw simdjson::simdjson_error(simdjson::TAPE_ERROR);
}

// Parses on demand, so values that no column needs are skipped, and numbers keep their spelling.
class ObjectParser {
 public:
  // It enters only an array with a usual name for the item, or the first on the way to `item_key`.
  explicit ObjectParser(std::string item_key) : item_key_(std::move(item_key)) {}

  // Offers the keys to wants(key, is_object), and gives the texts of those that it wants to
  // take(key, text, element). Elements count from 1, and 0 is outside the array. The texts last
  // until the next call. Throws BadRow.
  template <class Wants, class Take>
  void parse(std::string_view line, Wants wants, Take take) {
    padded_.reserve(line.size() + simdjson::SIMDJSON_PADDING);
    padded_.assign(line);
    path_.clear();
    element_ = 0;
    try {
      json::document document = parser_.iterate(padded_.data(), line.size(), padded_.capacity());
      visit(document.get_object(), 1, wants, take);
      if (document.current_location().error() == simdjson::OUT_OF_BOUNDS) return;
    } catch (const simdjson::simdjson_error& error) {
      if (error.error() == simdjson::MEMALLOC) throw std::bad_alloc();
    }
    throw BadRow(fmt::format(
        "{} is not one JSON object in UTF-8; correct it, or put an object on each line, as "
        "jq -c '.[]' does with an array",
        excerpt(line)));
  }

 private:
  template <class Wants, class Take>
  void visit(json::object object, int depth, Wants& wants, Take& take) {
    const size_t prefix = path_.size();
    for (json::field field : object) {
      std::string_view key = field.unescaped_key();
      if (prefix > 0) key = path_.erase(prefix).append(key);
      visit(key, field.value(), depth, wants, take);
      path_.resize(prefix);
    }
  }

  template <class Wants, class Take>
  void visit(std::string_view key, json::value& value, int depth, Wants& wants, Take& take) {
    auto known = value.type();  // NaN has none
    const auto type = known.error() == simdjson::SUCCESS ? known.value() : json::json_type::number;
    if (type == json::json_type::array) {
      const std::string name(key);
      const bool on_the_way = item_key_ == name || item_key_.starts_with(name + '.');
      if (element_ > 0 || !(on_the_way || is_name_for(ColumnRole::item, name))) return;
      // Empty arrays, too, show that there is such a column.
      if (on_the_way && wants(item_key_, false)) take(item_key_, "", 0);
      for (json::value element : value.get_array()) {
        ++element_;
        visit(name, element, depth, wants, take);
      }
      element_ = 0;
      return;
    }
    if (!wants(key, type == json::json_type::object)) return;
    if (type == json::json_type::string) {
      take(key, value.get_string().value(), element_);
    } else if (type != json::json_type::object) {
      take(key, bare_text(value), element_);
    } else if (depth < kMaxKeyDepth) {
      path_ = std::string(key) + '.';
      visit(value.get_object(), depth + 1, wants, take);
    }
  }

  std::string item_key_;
  size_t element_ = 0;
  json::parser parser_;
  std::string padded_;
  std::string path_;
};

// As the options or an earlier file name it, or else as Google Analytics does.
std::string item_key(const ReadOptions& options) {
  if (!options.columns.item.empty()) return options.columns.item;
  for (const Layout& layout : options.precedent.layouts) {
    if (layout.format == Format::jsonl) return layout.columns.item;
  }
  return "items.item_id";
}

// The keys of the opening lines, in order of first appearance.
LogTable find_keys(const TextFile& file, ObjectParser& parser) {
  LogTable table{.format = Format::jsonl};
  std::map<std::string, size_t, std::less<>> columns;
  std::string first_fault;
  int64_t fault_line = 0;
  for (int64_t number = 0; const std::string& line : file.opening()) {
    ++number;
    if (trimmed(line).empty()) continue;
    LogTable::Row& row = table.sample.emplace_back();
    const auto wants = [](std::string_view key, bool /*is_object*/) {
      return key.size() <= kMaxIdBytes;
    };
    try {
      parser.parse(line, wants, [&](std::string_view key, std::string_view text, size_t) {
        const auto [column, is_new] = columns.emplace(key, columns.size());
        if (is_new) table.header.emplace_back(key);
        check_width(file, columns.size());
        row.resize(columns.size());
        row[column->second] = text;
      });
    } catch (const BadRow& fault) {
      if (fault_line == 0) std::tie(fault_line, first_fault) = std::pair(number, fault.what());
    }
  }
  if (table.header.empty()) {
    file.fail(fault_line, fault_line > 0 ? first_fault : "it holds no events; check the path");
  }
  return table;
}

}  // namespace

void read_jsonl(TextFile& file, Reading& reading) {
  ObjectParser parser(item_key(reading.options));
  const LogTable table = find_keys(file, parser);
  TableReader reader(file, table, reading);
  const std::vector<size_t> used = reader.used_columns();

  Cells cells(table.width());
  size_t column = 0;
  const auto wants = [&](std::string_view key, bool is_object) {
    return std::ranges::any_of(used, [&](size_t candidate) {
      const std::string_view name = table.header[column = candidate];
      return is_object ? name.starts_with(key) : name == key;
    });
  };
  struct ElementCell {
    size_t element;
    size_t column;
    std::string_view text;
  };
  std::vector<ElementCell> in_array;
  const auto take = [&](std::string_view /*key*/, std::string_view text, size_t element) {
    if (element == 0) {
      cells[column] = text;
    } else {
      in_array.push_back({.element = element, .column = column, .text = text});
    }
  };
  while (const auto line = file.next_line()) {
    if (trimmed(*line).empty()) continue;
    for (const size_t place : used) cells[place] = {};
    in_array.clear();
    try {
      parser.parse(*line, wants, take);
    } catch (const BadRow& fault) {
      reader.bad_rows().add(file.line(), fault.what());
      continue;
    }
    if (in_array.empty()) reader.add(cells, file.line());
    for (auto first = in_array.begin(), last = first; first != in_array.end();) {
      for (; last != in_array.end() && last->element == first->element; ++last) {
        cells[last->column] = last->text;
      }
      reader.add(cells, file.line());
      for (; first != last; ++first) cells[first->column] = {};
    }
  }
  std::move(reader).finish();
}

}  // namespace hyperclr
