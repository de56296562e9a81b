#include "model/data/read/column_names.h"

#include <algorithm>
#include <array>

#include "model/base/text.h"

namespace hyperclr {
namespace {

// Each may be followed by "id".
constexpr std::string_view kUserNames[] = {"user",     "u",       "use",    "customer",
                                           "client",   "visitor", "member", "account",
                                           "reviewer", "shopper", "buyer"};
// These stand for the user where nothing above does, the earlier first.
constexpr std::string_view kVisitNames[] = {"userpseudo", "session"};
constexpr std::string_view kIdEndings[] = {"", "id"};
constexpr std::string_view kItemNames[] = {
    "item", "i",          "ite",     "product",  "article",     "sku",      "stockcode",
    "asin", "parentasin", "isbn",    "book",     "movie",       "video",    "track",
    "song", "game",       "content", "business", "lineitemsku", "itemsitem"};

// Each may be followed by a unit or a zone.
constexpr std::string_view kTimeNames[] = {
    "timestamp",    "time",        "ts",           "date",           "datetime",  "tdat",
    "unixtime",     "epoch",       "eventtime",    "eventtimestamp", "eventdate", "createdat",
    "occurredat",   "orderdate",   "ordertime",    "orderedat",      "timeframe", "invoicedate",
    "purchasedate", "purchasedat", "purchasetime", "unixreviewtime"};
constexpr std::string_view kTimeEndings[] = {"",   "s",  "sec", "seconds", "ms",
                                             "us", "ns", "utc", "millis",  "micros"};

// Each may be followed by "type" or "name".
constexpr std::string_view kEventNames[] = {"event",     "action",      "act",     "behavior",
                                            "behaviour", "interaction", "activity"};
constexpr std::string_view kEventTypes[] = {
    "view",     "pageview", "pv",  "click",       "impression", "cart",     "addtocart",     "fav",
    "wishlist", "purchase", "buy", "transaction", "order",      "viewitem", "removefromcart"};
constexpr std::string_view kReturns[] = {
    "return", "returns",   "returned", "refund",       "refunded",    "chargeback",
    "cancel", "cancelled", "canceled", "cancellation", "cancelation", "removefromcart"};
// Each is followed by a word for a key, or else it could be a count or a place in a sequence.
constexpr std::string_view kBasketNames[] = {"basket",      "order",   "invoice",
                                             "transaction", "receipt", "ecommercetransaction"};
constexpr std::string_view kQuantityNames[] = {
    "quantity", "qty", "itemquantity", "itemsquantity", "lineitemquantity", "qtyordered"};

constexpr std::string_view kPlaceholders[] = {
    "guest", "anonymous", "anon", "unknown", "undefined", "null",   "none",
    "nil",   "na",        "nan",  "notset",  "default",   "deleted"};

// In lower case, without punctuation or a RecBole type: "User_ID:token" becomes "userid".
std::string plain(std::string_view name) {
  const std::string_view ending = name.substr(std::min(name.rfind(':'), name.size()));
  for (const std::string_view type : {":token", ":float", ":token_seq"}) {
    if (std::ranges::equal(ending, type, {}, to_lower)) name.remove_suffix(type.size());
  }
  std::string letters;
  for (const char c : name) {
    const bool beyond_ascii = static_cast<unsigned char>(c) >= 0x80;
    if (is_letter(c) || is_digit(c) || beyond_ascii) letters += to_lower(c);
  }
  return letters;
}

bool is_among(std::string_view name, std::span<const std::string_view> stems,
              std::span<const std::string_view> endings) {
  return std::ranges::any_of(stems, [&](std::string_view stem) {
    return name.starts_with(stem) && std::ranges::count(endings, name.substr(stem.size())) > 0;
  });
}

template <class Test>
std::vector<size_t> columns_where(std::span<const std::string> header, Test test) {
  std::vector<size_t> columns;
  for (size_t column = 0; column < header.size(); ++column) {
    if (test(header[column])) columns.push_back(column);
  }
  return columns;
}

}  // namespace

std::string_view key_of(ColumnRole role) {
  return std::array{"user", "item", "time", "type", "basket", "quantity"}.at(
      static_cast<size_t>(role));
}

bool is_name_for(ColumnRole role, std::string_view name) {
  const std::string letters = plain(name);
  if (letters.size() < 2) return false;  // "uid" is a name, but "u" could as well be an id
  if (role == ColumnRole::time) return is_among(letters, kTimeNames, kTimeEndings);
  if (role == ColumnRole::item) return is_among(letters, kItemNames, kIdEndings);
  if (role == ColumnRole::quantity) return std::ranges::count(kQuantityNames, letters) > 0;
  if (role == ColumnRole::type) {
    static constexpr std::string_view kEndings[] = {"", "type", "name"};
    return is_among(letters, kEventNames, kEndings) || letters == "actid";  // not event_id, a key
  }
  if (role == ColumnRole::basket) {
    static constexpr std::string_view kEndings[] = {"id", "no", "number", "name"};
    return is_among(letters, kBasketNames, kEndings) || letters == "basket" || letters == "invoice";
  }
  return is_among(letters, kUserNames, kIdEndings) || is_among(letters, kVisitNames, kIdEndings);
}

bool hints_at_time(std::string_view name) {
  const std::string letters = plain(name);
  const auto borders = [&](std::string_view word) {
    return letters.starts_with(word) || letters.ends_with(word);
  };
  return borders("time") || borders("date") || borders("timestamp") || name.ends_with("_at");
}

std::vector<size_t> columns_called(std::span<const std::string> header, std::string_view wanted) {
  if (wanted.empty()) return {};
  auto exact = columns_where(header, [&](std::string_view name) { return name == wanted; });
  const std::string letters = plain(wanted);
  if (!exact.empty() || letters.empty()) return exact;
  return columns_where(header, [&](std::string_view name) { return plain(name) == letters; });
}

std::vector<size_t> visit_columns(std::span<const std::string> header) {
  for (const std::string_view& stem : kVisitNames) {
    auto found = columns_where(header, [&](std::string_view name) {
      return is_among(plain(name), {&stem, 1}, kIdEndings);
    });
    if (!found.empty()) return found;
  }
  return {};
}

std::vector<size_t> usual_columns(std::span<const std::string> header, ColumnRole role) {
  auto usual = columns_where(header, [&](std::string_view name) {
    return is_name_for(role, name) && !is_among(plain(name), kVisitNames, kIdEndings);
  });
  if (usual.empty() && role == ColumnRole::user) usual = visit_columns(header);
  // Beside product_id, product is a title.
  if (usual.size() == 2) {
    const std::string first = plain(header[usual[0]]);
    const std::string second = plain(header[usual[1]]);
    if (first == second + "id") return {usual[0]};
    if (second == first + "id") return {usual[1]};
  }
  return usual;
}

std::vector<size_t> numbered_like(std::span<const std::string> header, size_t column) {
  const auto stem_of = [](std::string_view name) {
    std::string letters = plain(name);
    std::erase_if(letters, is_digit);
    return letters;
  };
  const std::string stem = stem_of(header[column]);
  return columns_where(header, [&](const std::string& name) {
    return &name == &header[column] ||
           (stem_of(name) == stem && plain(name) != plain(header[column]));
  });
}

bool hints_at_items(std::string_view name) {
  const std::string letters = plain(name);
  return std::ranges::any_of(
      std::array{"item", "product", "sku", "article"},
      [&](const char* word) { return letters.find(word) != std::string::npos; });
}

bool is_plural(std::string_view name) {
  const std::string letters = plain(name);
  return letters.ends_with("ids") ||
         (hints_at_items(name) && (letters.ends_with('s') || letters.ends_with("list")));
}

std::optional<size_t> order_column(std::span<const std::string> header) {
  static constexpr std::string_view kNames[] = {"order", "invoice", "transaction", "receipt"};
  static constexpr std::string_view kEndings[] = {"", "id", "no", "number", "name"};
  // Shopify calls it Name.
  const bool is_shopify = !columns_called(header, "Lineitem sku").empty();
  const auto found = columns_where(header, [&](std::string_view name) {
    return is_among(plain(name), kNames, kEndings) || (is_shopify && plain(name) == "name");
  });
  return found.empty() ? std::nullopt : std::optional(found.front());
}

bool describes_order_line(std::string_view name) {
  return hints_at_items(name) || plain(name).starts_with("line");
}

bool is_event_type(std::string_view value) {
  return std::ranges::count(kEventTypes, plain(value)) > 0 || is_return(value);
}

bool is_return(std::string_view type) {
  static constexpr std::string_view kThings[] = {"", "order", "item", "product", "purchase"};
  const std::string letters = plain(type);
  return is_among(letters, kReturns, kThings) || is_among(letters, kThings, kReturns);
}

bool is_placeholder(std::string_view id) {
  static constexpr std::string_view kEndings[] = {"", "user", "customer"};
  if (id == "-1" || id == "-" || id == "?") return true;
  return !has_digit(id) && is_among(plain(id), kPlaceholders, kEndings);
}

}  // namespace hyperclr
