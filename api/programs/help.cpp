#include "api/programs/help.h"

#include <fmt/core.h>

#include <ranges>

#include "api/options.h"
#include "model/settings/presets.h"

namespace hyperclr {
namespace {

template <class Enum>
std::vector<std::string> words_of(const std::map<std::string, Enum>& choices) {
  const auto words = std::views::keys(choices);
  return {words.begin(), words.end()};
}

}  // namespace

std::vector<std::string> format_words() { return words_of(format_names()); }

std::vector<std::string> ties_words() { return words_of(ties_names()); }

std::vector<std::string> date_order_words() { return words_of(date_order_names()); }

void set_columns(LogOptions& options, const std::string& text) {
  const Columns columns = parse_columns(text);
  options.user_column = columns.user;
  options.item_column = columns.item;
  options.time_column = columns.time;
  options.type_column = columns.type;
  options.basket_column = columns.basket;
  options.quantity_column = columns.quantity;
}

bool changes_reading(const LogOptions& options) {
  ReadOptions reading = over_remembered(options);
  reading.encoding.clear();
  return reading != ReadOptions{};
}

std::string describe_models_and_settings(std::string_view model) {
  const auto named = std::ranges::find(models(), model, &ModelKind::name);
  const Settings preset = named == models().end() ? Settings{} : named->preset;
  return fmt::format("Models:\n{}\nSettings of {}:\n{}", describe_models(), preset.model,
                     describe_settings(preset));
}

}  // namespace hyperclr
