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
                                     std::span<const std::string> item_ids, const Note& note);

// Reads an id from each line that is not blank. An id may stand in quotes, as in CSV. Of a table
// whose header names the item, it reads that column. Unless it `may_be_blank`, a file must hold an
// id or a header.
std::vector<std::string> read_id_list(const std::filesystem::path& path, bool may_be_blank = true);

}  // namespace hyperclr
