#include "apps/http/requests.h"

#include <fmt/core.h>
#include <simdjson.h>

#include <set>

#include "include/hyperclr/hyperclr.h"

namespace hyperclr {
namespace {

using Value = simdjson::dom::element;

[[noreturn]] void reject(std::string_view field, std::string_view wanted) {
  throw UsageError(fmt::format("\"{}\" must be {}", field, wanted));
}

// Lives until this thread parses again.
simdjson::dom::object parse_object(std::string_view body) {
  body = without_byte_order_mark(body);
  thread_local simdjson::dom::parser parser;
  if (parser.max_depth() != kMaxNesting + 1 && parser.allocate(0, kMaxNesting + 1)) {
    throw std::bad_alloc();
  }
  simdjson::dom::object object;
  const auto error = parser.parse(body.data(), body.size()).get(object);
  if (error == simdjson::DEPTH_ERROR) {
    throw UsageError(
        fmt::format("the body is nested over {} deep; send a flat object", kMaxNesting));
  }
  if (error) {
    throw UsageError(fmt::format(R"(the body must be a JSON object, such as {{"k": 10}}: {})",
                                 simdjson::error_message(error)));
  }
  return object;
}

// `read` says whether it knows the field. A misspelt or repeated one would quietly change a list.
template <class Read>
void for_each_field(std::string_view body, std::string_view known, Read read) {
  std::set<std::string_view> met;
  for (const auto [name, value] : parse_object(body)) {
    if (value.is_null()) continue;
    if (!met.insert(name).second) reject(name, "given once");
    if (!read(name, value)) {
      throw UsageError(
          fmt::format("there is no field {}; the fields are {}", excerpt(name), known));
    }
  }
}

// A whole number stands for its digits.
std::string id_of(std::string_view field, Value value) {
  if (std::string_view text; !value.get(text)) return std::string(text);
  if (!value.is_int64() && !value.is_uint64()) {
    throw UsageError(fmt::format("an id in \"{}\" must be a string or a whole number", field));
  }
  return simdjson::to_string(value);
}

simdjson::dom::array array_of(std::string_view field, Value value, size_t most) {
  simdjson::dom::array array;
  if (value.get(array)) reject(field, "an array");
  if (array.size() > most) reject(field, fmt::format("at most {} long; send the newest", most));
  return array;
}

std::vector<std::string> ids_of(std::string_view field, Value value, size_t most = SIZE_MAX) {
  std::vector<std::string> ids;
  for (const Value id : array_of(field, value, most)) ids.push_back(id_of(field, id));
  return ids;
}

int64_t time_of(Value value) {
  if (std::string_view text; !value.get(text)) return microseconds_of(text);
  if (int64_t whole = 0; !value.get(whole)) return microseconds_of(std::to_string(whole));
  if (double number = 0; !value.get(number)) return microseconds_of(fmt::format("{:f}", number));
  reject("times", "an array of numbers or dates");
}

int32_t k_of(Value value) {
  double k = 0;
  if (value.get(k) || k < 1 || k > kMaxK || k != static_cast<int32_t>(k)) {
    reject("k", fmt::format("a whole number from 1 to {}", kMaxK));
  }
  return static_cast<int32_t>(k);
}

SeenItems seen_of(Value value) {
  std::string_view word;
  if (value.get(word) || (word != "keep" && word != "drop")) reject("seen", R"("keep" or "drop")");
  return word == "keep" ? SeenItems::keep : SeenItems::drop;
}

bool read_list_option(std::string_view name, Value value, ListOptions& list) {
  if (name == "k") {
    list.k = k_of(value);
  } else if (name == "candidates") {
    list.stock.candidates = ids_of(name, value);
  } else if (name == "exclude") {
    list.stock.exclude = ids_of(name, value);
  } else {
    return false;
  }
  return true;
}

}  // namespace

RecommendRequest parse_recommend(std::string_view body) {
  constexpr std::string_view kFields =
      "history, times, types, user, together, k, candidates, exclude and seen";
  RecommendRequest request;
  request.list.repeat_unknown = true;
  for_each_field(body, kFields, [&](std::string_view name, Value value) {
    if (name == "history") {
      request.history = ids_of(name, value, kMaxHistory);
    } else if (name == "times") {
      for (const Value time : array_of(name, value, kMaxHistory)) {
        request.times.push_back(time_of(time));
      }
    } else if (name == "types") {
      request.types = ids_of(name, value, kMaxHistory);
    } else if (name == "together") {
      request.together = ids_of(name, value, kMaxHistory);
    } else if (name == "user") {
      request.user = id_of(name, value);
    } else if (name == "seen") {
      request.list.seen = seen_of(value);
    } else {
      return read_list_option(name, value, request.list);
    }
    return true;
  });
  return request;
}

SimilarRequest parse_similar(std::string_view body) {
  std::optional<std::string> item;
  ListOptions list;
  for_each_field(body, "item, k, candidates and exclude", [&](std::string_view name, Value value) {
    if (name == "item") item = id_of(name, value);
    return name == "item" || read_list_option(name, value, list);
  });
  if (!item) reject("item", "given");
  return {*item, std::move(list)};
}

}  // namespace hyperclr
