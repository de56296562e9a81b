#include "model/data/read/layouts.h"

#include <algorithm>
#include <array>

#include "include/hyperclr/errors.h"
#include "model/base/phrase.h"
#include "model/data/read/time_column.h"

namespace hyperclr {
namespace {

struct PublicLayout {
  Format format;
  std::array<std::string_view, 3> columns;  // user, item, time
  size_t width = 0;                         // of a file without a header
  std::string_view separator = ",";
};

// A format may have several. Where none fits, a file's own header still decides.
constexpr PublicLayout kPublicLayouts[] = {
    {Format::amazon2014, {"1", "2", "4"}, 4},
    {Format::amazon2018, {"2", "1", "4"}, 4},
    {Format::amazon2023, {"user_id", "parent_asin", "timestamp"}},
    {Format::diginetica, {"sessionId", "itemId", "timeframe"}},
    {Format::hm, {"customer_id", "article_id", "t_dat"}},
    {Format::ijcai16, {"use_ID", "ite_ID", "time"}},
    {Format::movielens, {"1", "2", "4"}, 4, "\t"},
    {Format::movielens, {"1", "2", "4"}, 4, "::"},
    {Format::retailrocket, {"visitorid", "itemid", "timestamp"}},
    {Format::taobao, {"1", "2", "5"}, 5},
    {Format::yoochoose, {"1", "3", "2"}, 4},  // clicks
    {Format::yoochoose, {"1", "3", "2"}, 5},  // purchases
};

bool fits(const PublicLayout& layout, const LogTable& table) {
  if (layout.width == 0) {
    return std::ranges::all_of(layout.columns,
                               [&](std::string_view name) { return table.find(name).size() == 1; });
  }
  // Some programs end each row with a separator.
  const auto has_no_more = [&](const LogTable::Row& row) {
    return row.size() <= layout.width || row[layout.width].empty();
  };
  const bool is_padded =
      table.width() == layout.width + 1 && std::ranges::all_of(table.sample, has_no_more);
  return table.header.empty() && (table.width() == layout.width || is_padded) &&
         table.mostly(table.find(layout.columns[2]).front(), looks_like_time);
}

Columns public_columns(const Origin& origin, const LogTable& table, const ReadOptions& options) {
  // Only MovieLens parts its cells so.
  const bool evident = table.separator == "::" && !column_number(options.columns.user) &&
                       !column_number(options.columns.item) &&
                       !follows_precedent(table, options.precedent);
  const bool is_public = options.format > Format::parquet;
  const Format format = evident && !is_public ? Format::movielens : options.format;
  for (const PublicLayout& layout : kPublicLayouts) {
    if (layout.format != format || !fits(layout, table)) continue;
    const auto [user, item, time] = layout.columns;
    return {std::string(user), std::string(item), std::string(time)};
  }
  if (is_public && table.header.empty()) {
    throw UsageError(
        phrase("{}: its columns are not those of `format` {}; give `format=csv` `columns` "
               "user=N,item=N,time=N, counting from 1",
               origin.name, name_of(format)));
  }
  return {};
}

bool has_shape(const LogTable& table, const Layout& earlier) {
  return table.width() == earlier.width && table.separator == earlier.separator;
}

// A remembered name holds wherever it stands, and a number only where nothing else names the
// column.
bool has_column(const LogTable& table, const Layout& earlier, std::string_view label) {
  if (const size_t plus = label.find('+'); plus != std::string_view::npos) {
    return has_column(table, earlier, label.substr(0, plus)) &&
           has_column(table, earlier, label.substr(plus + 1));
  }
  const auto number = column_number(label);
  if (!number) return table.find(label).size() == 1;
  return has_shape(table, earlier) && *number < table.width() && table.label(*number) == label;
}

bool follows(const LogTable& table, const Layout& earlier) {
  return has_shape(table, earlier) && has_column(table, earlier, earlier.columns.user) &&
         has_column(table, earlier, earlier.columns.item);
}

Columns remembered_columns(const LogTable& table, const Precedent& precedent) {
  if (precedent.layouts.empty()) return {};
  const auto is_followed = [&](const Layout& layout) { return follows(table, layout); };
  const auto followed = std::ranges::find_if(precedent.layouts, is_followed);
  const bool same = followed != precedent.layouts.end();
  const Layout& earlier = same ? *followed : precedent.layouts.front();

  Columns columns = earlier.columns;
  for (std::string* label : {&columns.user, &columns.item, &columns.time, &columns.type,
                             &columns.basket, &columns.quantity}) {
    if (*label == "none" ? !same : !has_column(table, earlier, *label)) label->clear();
  }
  return columns;
}

}  // namespace

Columns known_columns(const Origin& origin, const LogTable& table, const ReadOptions& options) {
  Columns known = options.columns;
  for (const Columns& other :
       {public_columns(origin, table, options), remembered_columns(table, options.precedent)}) {
    for (const auto role : {&Columns::user, &Columns::item, &Columns::time, &Columns::type,
                            &Columns::basket, &Columns::quantity}) {
      if ((known.*role).empty()) known.*role = other.*role;
    }
  }
  if (!options.with_details) known.type = known.basket = known.quantity = "none";
  return known;
}

bool follows_precedent(const LogTable& table, const Precedent& precedent) {
  return std::ranges::any_of(precedent.layouts,
                             [&](const Layout& layout) { return follows(table, layout); });
}

std::string layout_advice(const LogTable& table) {
  std::string advice;
  for (const PublicLayout& layout : kPublicLayouts) {
    if (!fits(layout, table) || (layout.width > 0 && layout.separator != table.separator)) continue;
    const auto [user, item, time] = layout.columns;
    advice += phrase("{} `format` {} (the same as `columns` user={},item={},time={})",
                     advice.empty() ? ". If it is in a public layout, give" : " or",
                     name_of(layout.format), user, item, time);
  }
  return advice;
}

}  // namespace hyperclr
