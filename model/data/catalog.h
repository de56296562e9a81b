// The items, with their ids and attributes, apart from any event.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "model/data/read/origin.h"

namespace hyperclr {

// Each attribute has a value for every item, or is empty.
struct Catalog {
  std::vector<std::string> ids;
  std::vector<std::string> titles;  // for display

  // Calls visit(name, attribute of each catalogue...) for each attribute. Runs store these names.
  template <class Visit, class... Catalogs>
  static void for_each_attribute(Visit visit, Catalogs&... catalogs) {
    visit("titles", catalogs.titles...);
  }

  // The catalogue of another list of items. One that this lacks gets blank attributes.
  Catalog for_items(std::vector<std::string> item_ids) const;
};

// What a table of items says about these.
Catalog read_catalog(const std::filesystem::path& table, std::vector<std::string> item_ids,
                     const std::string& encoding, const Note& note);

// The keys "items" and each attribute's name. Reading throws unless the attributes fit the items.
void to_json(nlohmann::json& json, const Catalog& catalog);
void from_json(const nlohmann::json& json, Catalog& catalog);

}  // namespace hyperclr
