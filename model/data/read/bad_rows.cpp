#include "model/data/read/bad_rows.h"

#include <fmt/core.h>

#include "model/base/phrase.h"
#include "model/base/text.h"

namespace hyperclr {

void BadRows::add(int64_t line, std::string_view problem, int64_t count) {
  constexpr size_t kExamples = 5;
  if (!skip_) origin_.fail(line, phrase("{} (`skip_bad_rows=true` skips such rows)", problem));
  count_ += count;
  if (examples_.size() < kExamples) {
    examples_.push_back(fmt::format("{}: {}", origin_.place(line), problem));
  }
}

void BadRows::report(bool any_whole, const Note& note) const {
  if (count_ == 0) return;
  if (!any_whole) origin_.fail(fmt::format("every row is broken, as {}", examples_.front()));
  note(fmt::format("{}: skipped {}.", origin_.name, counted(count_, "broken row")));
  for (const std::string& example : examples_) note("  " + example);
}

}  // namespace hyperclr
