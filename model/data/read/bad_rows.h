// What becomes of one file's broken rows: the first is an error, or all are counted.
#pragma once

#include <vector>

#include "model/data/read/origin.h"

namespace hyperclr {

class BadRows {
 public:
  BadRows(const Origin& origin, bool skip) : origin_(origin), skip_(skip) {}

  // `count` rows have this kind of problem, the first of them on `line`.
  void add(int64_t line, std::string_view problem, int64_t count = 1);

  // Fails if no row was whole, since the fault then lies in how the file is read.
  void report(bool any_whole, const Note& note) const;

 private:
  const Origin& origin_;
  bool skip_;
  int64_t count_ = 0;
  std::vector<std::string> examples_;
};

}  // namespace hyperclr
