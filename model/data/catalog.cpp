#include "model/data/catalog.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "model/base/text.h"
#include "model/data/ids.h"
#include "model/data/read/lists.h"

namespace hyperclr {

Catalog Catalog::for_items(std::vector<std::string> item_ids) const {
  Catalog other{.ids = std::move(item_ids)};
  const auto carry = [&](const char* /*name*/, auto& values, const auto& known) {
    if (known.empty()) return;
    for (const int32_t place : places_in(ids, other.ids)) {
      values.emplace_back();
      if (place != kAbsent) values.back() = known[place];
    }
  };
  for_each_attribute(carry, other, *this);
  return other;
}

Catalog read_catalog(const std::filesystem::path& table, std::vector<std::string> item_ids,
                     const std::string& encoding, const Note& note) {
  Catalog catalog{.ids = std::move(item_ids)};
  catalog.titles = read_titles(table, catalog.ids, note, encoding);
  return catalog;
}

void to_json(nlohmann::json& json, const Catalog& catalog) {
  json["items"] = catalog.ids;
  const auto add = [&](const char* name, const auto& values) {
    if (!values.empty()) json[name] = values;
  };
  Catalog::for_each_attribute(add, catalog);
}

void from_json(const nlohmann::json& json, Catalog& catalog) {
  const auto get = [&]<class T>(const char* name, std::vector<T>& values) {
    if (json.contains(name)) json[name].get_to(values);
    bool fits = values.empty() ? !catalog.ids.empty() : values.size() == catalog.ids.size();
    if constexpr (std::same_as<T, std::string>) fits &= std::ranges::all_of(values, is_printable);
    if (!fits) throw std::runtime_error(fmt::format("{} does not fit the run", excerpt(name)));
  };
  get("items", catalog.ids);
  Catalog::for_each_attribute(get, catalog);
}

}  // namespace hyperclr
