#include "model/report/page.h"

#include <fmt/format.h>

#include "model/report/markup.h"
#include "model/report/style.h"

namespace hyperclr::report {
namespace {

std::string fact_list(const char* style, const std::vector<Fact>& facts) {
  std::string text = fmt::format(R"(<dl class="{}">)", style);
  for (const auto& [name, value, aside] : facts) {
    text += fmt::format("<div><dt>{}</dt><dd>{} <small>{}</small></dd></div>\n", xml_text(name),
                        xml_text(value), xml_text(aside));
  }
  return text + "</dl>";
}

// <bdi> keeps a right-to-left id from turning the text around it.
std::string item_list(const char* tag, const std::vector<Label>& labels) {
  std::string text;
  for (const auto& [id, title, is_target] : labels) {
    text += is_target ? R"(<li class="target"><span>)" : "<li><span>";
    text += title.empty() ? fmt::format("<bdi>{}</bdi>", xml_text(id))
                          : fmt::format("<bdi>{}</bdi> <small><bdi>{}</bdi></small>",
                                        xml_text(title), xml_text(id));
    text += "</span></li>";
  }
  return fmt::format("<{0}>{1}</{0}>", tag, text);
}

// An example is one line, and starts the same in the pages of every release.
std::string example_start(std::string_view user) {
  return fmt::format(R"(<div class="card example"><h3>User <bdi>{}</bdi></h3>)", xml_text(user));
}

}  // namespace

Page::Page(std::string_view kind, std::string_view title, std::string_view summary)
    : title_(xml_text(fmt::format("{}: {}", kind, title))),
      body_(fmt::format("<header><span>{}</span><h1>{}</h1><p>{}</p></header>\n", xml_text(kind),
                        xml_text(title), xml_text(summary))) {}

void Page::warning(std::string_view text) {
  body_ += R"(<p class="warning">)" + xml_text(text) + "</p>\n";
}

void Page::headline(const std::vector<Fact>& facts) { body_ += fact_list("headline", facts); }

void Page::section(std::string_view title, std::string_view introduction) {
  body_ += fmt::format("<h2>{}</h2><p>{}</p>\n", xml_text(title), xml_text(introduction));
}

void Page::charts(const std::vector<std::string>& svgs) {
  body_ += R"(<div class="grid">)";
  for (const std::string& svg : svgs) body_ += R"(<div class="card chart">)" + svg + "</div>";
  body_ += "</div>\n";
}

void Page::tables(const std::vector<Table>& tables) {
  for (const Table& table : tables) body_ += report::html(table);
}

void Page::examples(const std::vector<Example>& examples) {
  body_ += R"(<div class="grid">)";
  for (const auto& [user, events, newest, list, target, verdict] : examples) {
    body_ += fmt::format(
        "{}<div><h4>Newest {} of {}</h4>{}"
        "<h4>Chose next</h4>{}<p>{}</p></div><div><h4>Recommended</h4>{}</div></div>\n",
        example_start(user), newest.size(), count_text(events), item_list("ul", newest),
        item_list("ul", {target}), xml_text(verdict), item_list("ol", list));
  }
  body_ += "</div>\n";
}

void Page::facts(std::string_view title, const std::vector<Fact>& facts) {
  body_ += fmt::format(R"(<div class="card"><h3>{}</h3>{}</div>)", xml_text(title),
                       fact_list("facts", facts));
}

std::string Page::html() const {
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8"/>
<meta name="viewport" content="width=device-width, initial-scale=1"/>
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'"/>
<title>{}</title>
<style>
{}</style>
</head>
<body>
{}
<footer>HyperCLR {}</footer>
</body>
</html>
)",
                     title_, kStyle, body_, HYPERCLR_VERSION);
}

void erase_examples(std::string& html, std::string_view user) {
  const std::string start = example_start(user);
  for (size_t at = html.find(start); at != std::string::npos; at = html.find(start, at)) {
    html.erase(at, html.find('\n', at) - at);
  }
}

}  // namespace hyperclr::report
