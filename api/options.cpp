#include "api/options.h"

#include <fmt/format.h>

#include <ranges>

#include "include/hyperclr/errors.h"
#include "model/base/phrase.h"
#include "model/base/text.h"

namespace hyperclr {
namespace {

template <class Enum>
void choose(Enum& target, std::string_view option, const std::optional<std::string>& word,
            const std::map<std::string, Enum>& names) {
  if (!word) return;
  if (!names.contains(*word)) {
    throw UsageError(fmt::format("{} cannot take {}; give one of {}", option, excerpt(*word),
                                 fmt::join(std::views::keys(names), ", ")));
  }
  target = names.at(*word);
}

Filters over_remembered(const LogOptions& given, Filters filters) {
  if (given.no_filters) filters = {.forgotten = filters.forgotten};
  if (!given.where.empty() || !given.conditions.empty()) filters.where.clear();
  for (const auto& [column, values] : given.where) {
    if (column.empty() || values.empty()) {
      throw UsageError(phrase("`where` needs a column and at least one value to keep"));
    }
    filters.where.push_back({column, values});
  }
  for (const std::string& text : given.conditions) filters.where.push_back(parse_where(text));
  filters.since = given.since.value_or(filters.since);
  filters.until = given.until.value_or(filters.until);
  if (!given.drop_items.empty()) filters.drop_items = given.drop_items;
  if (!given.drop_users.empty()) filters.drop_users = given.drop_users;
  filters.dedupe = given.dedupe.value_or(filters.dedupe);
  filters.min_count = given.min_count.value_or(filters.min_count);
  if (filters.min_count < 0) throw UsageError(phrase("`min_count` must be 0 or more"));
  return filters;
}

}  // namespace

ReadOptions over_remembered(const LogOptions& given, ReadOptions remembered) {
  choose(remembered.format, phrase("`format`"), given.format, format_names());
  choose(remembered.ties, phrase("`ties`"), given.ties, ties_names());
  choose(remembered.date_order, phrase("`date_order`"), given.date_order, date_order_names());
  const Columns columns{given.user_column, given.item_column,   given.time_column,
                        given.type_column, given.basket_column, given.quantity_column};
  if (columns != Columns{}) remembered.columns = columns;
  remembered.encoding = given.encoding.value_or(remembered.encoding);
  remembered.skip_bad_rows = given.skip_bad_rows.value_or(remembered.skip_bad_rows);
  remembered.filters = over_remembered(given, remembered.filters);
  return remembered;
}

IdTypes id_types_of(const ReadOptions& remembered) {
  for (const Layout& layout : remembered.precedent.layouts) {
    if (!layout.user_type.empty()) return {layout.user_type, layout.item_type};
  }
  return {};
}

SettingOptions setting_options(const TrainOptions& options) {
  return {options.model, options.config, options.settings};
}

void amend_inputs(Request& request, const TrainOptions& options) {
  if (options.valid.empty() != options.test.empty()) {
    throw UsageError(phrase("`valid` and `test` go together; give both or neither"));
  }
  const std::vector<std::string> targets =
      options.target.empty() ? request.splitting.targets : options.target;
  if (!options.valid.empty()) {
    if (options.split)
      throw UsageError(phrase("`split` excludes `valid` and `test`; leave one out"));
    request.splitting = {.kind = SplitKind::given};
    request.splitting.valid = options.valid;
    request.splitting.test = options.test;
  }
  if (options.split) request.splitting = parse_split(*options.split);
  request.splitting.targets = targets;
  if (!options.items.empty()) request.items = options.items;
  request.reading = over_remembered(options.reading, request.reading);
}

void amend(Request& request, const TrainOptions& options) {
  setting_options(options).apply_to(request.settings);
  amend_inputs(request, options);
  if (!options.refit) request.refit = false;
}

void check(const Hardware& hardware) {
  if (hardware.threads < 0 || hardware.threads > Hardware::kMostThreads) {
    throw UsageError(phrase("`threads` must be from 1 to {}", Hardware::kMostThreads));
  }
}

Observer observer_of(const Monitor& monitor) {
  return {.note = monitor.note, .progress = monitor.progress, .epoch_done = monitor.epoch_done};
}

}  // namespace hyperclr
