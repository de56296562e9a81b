#include "model/report/markup.h"

#include <algorithm>
#include <span>

#include "model/base/text.h"

namespace hyperclr::report {
namespace {

struct Spelling {
  std::string_view plain;
  std::string_view marked_up;
};

std::string respelled(std::string_view text, std::span<const Spelling> spellings) {
  const std::string printable = escaped(text);
  std::string result;
  for (std::string_view rest = printable; !rest.empty();) {
    const auto special =
        std::ranges::find_if(spellings, [&](Spelling s) { return rest.starts_with(s.plain); });
    const bool found = special != spellings.end();
    result += found ? special->marked_up : rest.substr(0, 1);
    rest.remove_prefix(found ? special->plain.size() : 1);
  }
  return result;
}

}  // namespace

std::string xml_text(std::string_view text) {
  static constexpr Spelling kSpellings[] = {
      {"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}, {"'", "&#39;"}};
  return respelled(text, kSpellings);
}

std::string markdown_text(std::string_view text) {
  static constexpr Spelling kSpellings[] = {
      {"\\", "\\\\"}, {"|", "\\|"}, {"*", "\\*"}, {"_", "\\_"}, {"`", "\\`"}, {"[", "\\["},
      {"]", "\\]"},   {"<", "\\<"}, {"&", "\\&"}, {"~", "\\~"}, {"$", "\\$"}};
  return respelled(text, kSpellings);
}

std::string latex_text(std::string_view text) {
  // clang-format off
  static constexpr Spelling kSpellings[] = {
      {"&", "\\&"}, {"%", "\\%"}, {"$", "\\$"}, {"#", "\\#"}, {"_", "\\_"}, {"{", "\\{"}, {"}", "\\}"},
      {"\\", "\\textbackslash{}"}, {"~", "\\textasciitilde{}"}, {"^", "\\textasciicircum{}"},
      {"<", "\\textless{}"}, {">", "\\textgreater{}"}, {"|", "\\textbar{}"},
      {"[", "{[}"}, {"*", "{*}"},  // at the start of a row, these would belong to the \\ before it
      {"±", "$\\pm$"}, {"−", "$-$"}, {"–", "--"}};
  // clang-format on
  return respelled(text, kSpellings);
}

}  // namespace hyperclr::report
