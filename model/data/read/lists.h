// The small files beside a log: titles of items, and lists of ids.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "model/data/read/origin.h"

namespace hyperclr {

// Reads a table of ids and titles, with or without a header. Returns a printable title for each of
// `item_ids`, which is empty where the file has none. Fails if it has none at all.
std::vector<std::string> read_titles(const std::filesystem::path& path,
                                     std::span<const std::string> item_ids, const Note& note,
                                     const std::string& encoding = {});

struct IdListOptions {
  std::span<const std::string> item_ids;  // the catalogue
  std::string encoding;
  bool refuse_blank = false;  // a file with no text, as one is while it is rewritten
};

// Reads an id from each line that is not blank. An id may stand in quotes, as in CSV. Of a table
// whose header names the item, it reads that column. A header alone is an empty list. Fails if an
// id is no item, but would be one if it were split or spelled otherwise.
std::vector<std::string> read_id_list(const std::filesystem::path& path,
                                      const IdListOptions& options = {});

}  // namespace hyperclr
