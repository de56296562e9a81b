#include "model/base/json.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <set>
#include <stdexcept>
#include <tuple>
#include <vector>

#include "model/base/text.h"

namespace hyperclr {
namespace {

using Json = nlohmann::ordered_json;

// Builds nothing. Copying a value recurses, and an ordered object of n keys takes n² steps to fill.
void check_shape(std::string_view text) {
  size_t keys = 0;
  std::vector<std::set<std::string>> keys_by_depth(kMaxJsonDepth + 2);
  const auto check = [&](int depth, Json::parse_event_t event, const Json& parsed) {
    using enum Json::parse_event_t;
    if ((event == object_start || event == array_start) && depth >= kMaxJsonDepth) {
      throw std::runtime_error(fmt::format("it is nested too deeply: over {} levels", depth));
    }
    if (event == object_start) keys_by_depth[depth + 1].clear();
    if (event != key) return false;
    if (++keys > kMaxJsonKeys) {
      throw std::runtime_error(fmt::format("it has more than the limit of {} keys", kMaxJsonKeys));
    }
    if (const auto name = parsed.get<std::string>(); !keys_by_depth[depth].insert(name).second) {
      throw std::runtime_error(fmt::format("it gives {} twice; remove one", excerpt(name)));
    }
    return false;
  };
  std::ignore = Json::parse(text, check, /*allow_exceptions=*/true, /*ignore_comments=*/true);
}

// `fault` counts bytes from 1.
bool follows_last_comma(std::string_view text, size_t fault) {
  if (fault < 2 || fault > text.size()) return false;
  const size_t before = text.find_last_not_of(" \t\r\n", fault - 2);
  const bool closes = text[fault - 1] == '}' || text[fault - 1] == ']';
  return closes && before != std::string_view::npos && text[before] == ',';
}

// Of "[json.exception.KIND] CAUSE".
std::string cause_of(const Json::exception& error) {
  const std::string_view message = error.what();
  return escaped(message.substr(message.find(' ') + 1, 200));
}

}  // namespace

Json parse_json(std::string_view text) {
  // The parser would take one for the end of the text.
  if (text.find('\0') != std::string_view::npos) {
    throw std::runtime_error("a zero byte shows that it is not UTF-8; save it so, not as UTF-16");
  }
  if (text.find_first_not_of(" \t\r\n") == std::string_view::npos) {
    throw std::runtime_error("it is empty; check the path");
  }
  try {
    check_shape(text);
    return Json::parse(text, nullptr, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  } catch (const Json::parse_error& error) {
    const bool comma = follows_last_comma(text, error.byte);
    throw std::runtime_error(cause_of(error) + (comma ? "; remove the comma before it" : ""));
  } catch (const Json::exception& error) {
    throw std::runtime_error(cause_of(error));
  }
}

}  // namespace hyperclr
