#include "api/programs/answer_text.h"

#include <fmt/compile.h>
#include <nlohmann/json.hpp>

#include "model/base/text.h"
#include "model/data/read/write.h"

namespace hyperclr {
namespace {

const std::string& title_of(int32_t item, std::span<const std::string> titles) {
  static const std::string none;
  return item < std::ssize(titles) ? titles[item] : none;
}

}  // namespace

const char* name_of(Source source) { return source == Source::model ? "model" : "popular"; }

std::string json_string(std::string_view text) {
  // JSON lets DEL and the controls above it stand bare, and a terminal obeys some of those.
  const bool as_ascii = !is_printable(text);
  return nlohmann::json(text).dump(-1, ' ', as_ascii, nlohmann::json::error_handler_t::replace);
}

std::string csv_header(ItemNames names) {
  return names.titles.empty() ? "user,rank,item,score\n" : "user,rank,item,score,title\n";
}

std::string answer_csv(ItemNames names, const Answer& answer, const std::string* user) {
  const auto [ids, titles] = names;
  const std::string user_cell = user != nullptr ? spreadsheet_cell(*user) : "";
  std::string rows;
  int32_t rank = 0;
  for (const auto [item, score] : answer.items) {
    rows += fmt::format(FMT_COMPILE("{},{},{},{}"), user_cell, ++rank,
                        spreadsheet_cell(answer.item_id(item, ids)), score);
    if (!titles.empty()) rows.append(",").append(spreadsheet_cell(title_of(item, titles)));
    rows += '\n';
  }
  return rows;
}

std::string answer_json(ItemNames names, const Answer& answer, const std::string* user) {
  const auto [ids, titles] = names;
  std::string json = "{";
  const auto part = [&] { json += json.back() == '[' ? "" : ","; };
  const auto add_ids = [&](const char* name, const std::vector<std::string>& unknown) {
    json += fmt::format(R"(,"{}":[)", name);
    for (const std::string& id : unknown) {
      part();
      json += json_string(id);
    }
    json += ']';
  };
  if (user != nullptr) json += fmt::format(R"("user":{},)", json_string(*user));
  json += R"("items":[)";
  for (const auto [item, score] : answer.items) {
    part();
    json += fmt::format(FMT_COMPILE(R"({{"item":{},"score":{})"),
                        json_string(answer.item_id(item, ids)), score);
    if (!titles.empty()) json.append(R"(,"title":)").append(json_string(title_of(item, titles)));
    json += '}';
  }
  json += fmt::format(R"(],"source":"{}")", name_of(answer.source));
  add_ids("unknown_items", answer.unknown_items);
  add_ids("unknown_candidates", answer.unknown_candidates);
  if (answer.unknown_user) json += R"(,"unknown_user":true)";
  if (answer.new_user) json += R"(,"new_user":true)";
  return json += "}\n";
}

}  // namespace hyperclr
