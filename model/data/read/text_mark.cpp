#include "model/data/read/text_mark.h"

#include <algorithm>
#include <array>

#include "model/base/text.h"

namespace hyperclr {

bool needs_mark(std::string_view text) {
  // Spreadsheets may trim a cell, and East Asian ones also take the wide signs.
  constexpr std::string_view kStarts[] = {"=", "+", "-", "@", "'", "＝", "＋", "－", "＠"};
  text = trimmed(text);
  return std::ranges::any_of(kStarts, [&](auto start) { return text.starts_with(start); });
}

std::string_view without_mark(std::string_view cell) {
  return cell.starts_with('\'') && needs_mark(cell.substr(1)) ? cell.substr(1) : cell;
}

bool has_marks(std::span<const std::string> header) {
  const auto starts = [&](auto... names) {
    const std::array<std::string_view, sizeof...(names)> start{names...};
    return header.size() >= start.size() && std::ranges::equal(header.first(start.size()), start);
  };
  return starts("'user_id", "'item_id") || starts("user", "rank", "item", "score") ||
         starts("user", "position", "item", "rank", "popularity_rank");
}

}  // namespace hyperclr
