#include "model/data/read/event_types.h"

#include <array>
#include <utility>

#include "include/hyperclr/errors.h"
#include "model/base/phrase.h"
#include "model/base/text.h"
#include "model/data/read/limits.h"
#include "model/data/read/spelling.h"

namespace hyperclr {

std::string type_name(std::string_view text) {
  std::string name;
  if (is_missing(text) || !is_printable(text)) return name;
  bool parted = false;
  for (const char c : text) {
    if (!is_letter(c) && !is_digit(c) && static_cast<unsigned char>(c) < 0x80) {
      parted = !name.empty();
      continue;
    }
    if (std::exchange(parted, false)) name += '_';
    name += to_lower(c);
  }
  return name;
}

uint8_t type_number(std::span<const std::string> names, std::string_view text) {
  const auto found = std::ranges::find(names, type_name(text));
  return found == names.end() ? 0 : static_cast<uint8_t>(found - names.begin() + 1);
}

uint8_t EventTypes::number(std::string_view cell, bool named_column) {
  constexpr size_t kMostSpellings = 1024;
  if (is_free_text_) return 0;
  if (const auto known = spellings_.find(cell); known != spellings_.end()) return known->second;
  uint8_t number = type_number(names_, cell);
  if (std::string name = type_name(cell); number == 0 && !name.empty()) {
    is_free_text_ = names_.size() == kMaxEventTypes || name.size() > kMaxTypeBytes;
    if (is_free_text_ && named_column) {
      throw UsageError(phrase(
          "the type {} is past the limit of {} types of {} bytes; give `columns` type= another "
          "column, or none",
          excerpt(cell), kMaxEventTypes, kMaxTypeBytes));
    }
    if (is_free_text_) return 0;
    names_.push_back(std::move(name));
    number = static_cast<uint8_t>(names_.size());
  }
  if (spellings_.size() < kMostSpellings) spellings_.emplace(cell, number);
  return number;
}

std::vector<std::string> EventTypes::finish(Events& events, const Note& note) && {
  if (is_free_text_) {
    note(fmt::format("The column of event types is not used, as it has over {} types or long text.",
                     kMaxEventTypes));
    events.types.clear();
    names_.resize(earlier_);
  }
  const std::vector<std::string> met = names_;
  std::sort(names_.begin() + static_cast<ptrdiff_t>(earlier_), names_.end());
  std::array<uint8_t, kMaxEventTypes + 1> numbers{};
  for (size_t at = 0; at < met.size(); ++at) {
    numbers[at + 1] = static_cast<uint8_t>(std::ranges::find(names_, met[at]) - names_.begin() + 1);
  }
  for (uint8_t& type : events.types) type = numbers[type];
  return std::move(names_);
}

}  // namespace hyperclr
