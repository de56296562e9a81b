// The formats whose ids are parted by spaces or tabs, and whose order is the time.
#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <vector>

#include "model/data/log/column_names.h"
#include "model/data/log/formats.h"
#include "model/io/text.h"

namespace hyperclr {
namespace {

using Words = std::span<const std::string_view>;

void split_words(std::string_view line, std::vector<std::string_view>& words) {
  words.clear();
  for (line = trimmed(line); !line.empty(); line = trimmed(line.substr(words.back().size()))) {
    const auto end = std::ranges::find_if(line, [](char c) { return c == ' ' || c == '\t'; });
    words.emplace_back(line.begin(), end);
  }
}

bool is_header(Words words) {
  if (words.size() < 2) return false;
  if (is_name_for(Role::item, words[0]) && is_name_for(Role::user, words[1])) {
    throw BadRow("the header puts the item before the user; swap the columns, or use --format csv");
  }
  return is_name_for(Role::user, words[0]) && is_name_for(Role::item, words[1]);
}

// Calls add(words, line) for every line but empty ones, comments and a header.
template <class Add>
void for_each_row(TextFile& file, Add add) {
  std::vector<std::string_view> words;
  bool first = true;
  while (const auto line = file.next_line()) {
    split_words(*line, words);
    if (words.empty() || words.front() == "#") continue;
    try {
      // "7,12,2024-03-12 15:50" would pass for a pair.
      if (words.front().find_first_of(",;") != std::string_view::npos) {
        throw BadRow(fmt::format("{} looks like CSV; give --format csv", excerpt(*line)));
      }
      if (!first || !is_header(words)) add(words, *line);
    } catch (const BadRow& fault) {
      file.fail(file.line(), fault.what());
    }
    first = false;
  }
}

}  // namespace

void read_lines(TextFile& file, Events& events) {
  std::vector<bool> has_line;
  for_each_row(file, [&](Words words, std::string_view line) {
    if (words.size() < 2) {
      throw BadRow(fmt::format(
          "{} is not 'user item item ...', parted by spaces; correct it, or check --format",
          excerpt(line)));
    }
    size_t user = 0;
    for (const std::string_view item : words.subspan(1)) user = events.add(words.front(), item);

    // Otherwise a table of "user item time" would pass, with its times for items.
    has_line.resize(std::max(has_line.size(), user + 1));
    if (has_line[user]) {
      throw BadRow(
          fmt::format("user {} has a line already; if each line is one event, give --format pairs "
                      "or --format csv",
                      excerpt(words.front())));
    }
    has_line[user] = true;
  });
}

void read_pairs(TextFile& file, Events& events) {
  for_each_row(file, [&](Words words, std::string_view line) {
    if (words.size() != 2) {
      throw BadRow(
          fmt::format("{} is not 'user item', parted by a space; correct it, or give --format "
                      "lines for a user on each line, or --format csv for a table",
                      excerpt(line)));
    }
    events.add(words[0], words[1]);
  });
}

}  // namespace hyperclr
