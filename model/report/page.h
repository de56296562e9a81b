// A web page that needs no other file and runs no script.
#pragma once

#include "model/report/table.h"

namespace hyperclr::report {

struct Fact {
  std::string name;
  std::string value;
  std::string aside;

  bool operator==(const Fact&) const = default;
};

// An item, as a reader knows it.
struct Label {
  std::string id;
  std::string title;  // may be empty
  bool is_target = false;
};

// A list that a user was given, and what the user then chose.
struct Example {
  std::string user;
  int64_t events;
  std::vector<Label> newest;  // of the history, oldest first
  std::vector<Label> list;
  Label target;
  std::string verdict;
};

// All strings are plain text, apart from the charts of chart.h.
class Page {
 public:
  Page(std::string_view kind, std::string_view title, std::string_view summary);

  void warning(std::string_view text);
  void headline(const std::vector<Fact>& facts);
  void section(std::string_view title, std::string_view introduction);
  void charts(const std::vector<std::string>& svgs);
  void tables(const std::vector<Table>& tables);
  void examples(const std::vector<Example>& examples);
  void facts(std::string_view title, const std::vector<Fact>& facts);

  std::string html() const;

 private:
  std::string title_;
  std::string body_;
};

// Takes a user's examples out of a finished page.
void erase_examples(std::string& html, std::string_view user);

}  // namespace hyperclr::report
