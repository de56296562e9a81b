#include "model/run/forget.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "include/hyperclr/errors.h"
#include "model/base/text.h"
#include "model/data/ids.h"
#include "model/data/matching.h"
#include "model/networks/network.h"
#include "model/report/page.h"
#include "model/run/layout.h"
#include "model/run/warm_start.h"
#include "model/run/writer.h"

namespace hyperclr {
namespace {

using IdSet = std::set<std::string, std::less<>>;

// A ready-made split names a user's further histories ID#2, ID#3 and so on.
bool is_one_of(const IdSet& users, std::string_view id, SplitKind split) {
  const size_t mark = id.find_last_not_of("0123456789");
  const bool numbered = split == SplitKind::given && mark < id.size() - 1 && id[mark] == '#';
  return users.contains(id) || (numbered && users.contains(id.substr(0, mark)));
}

// The same text in another column, such as a store's number, is no user's id.
bool selects_users(const Where& where, const Log& log) {
  const auto is_user_column = [&](const Layout& layout) {
    return std::ranges::equal(layout.columns.user, where.column, {}, to_lower, to_lower);
  };
  if (where.comparison != Comparison::equal && where.comparison != Comparison::unequal)
    return false;
  return std::ranges::any_of(log.reading.precedent.layouts, is_user_column) ||
         std::ranges::count(places_in(where.values, log.user_ids), kAbsent) == 0;
}

// The pairs of items that only the erased histories bring within a window of each other.
class OwnLinks {
 public:
  OwnLinks(const Histories& erased, const Histories& others, int32_t items, int32_t window)
      : touched_(items) {
    for (const int32_t item : erased.items) touched_[item] = true;
    for_each_pair(erased, window, [&](Pair pair) { pairs_.insert(pair); });
    for_each_pair(others, window, [&](Pair pair) { pairs_.erase(pair); });
  }

  // Removes them from a graph, and from further arrays with a value for each of its links.
  std::shared_ptr<const Sparse> cut_from(Sparse graph,
                                         std::vector<std::vector<float>*> arrays) const {
    arrays.push_back(&graph.values);
    std::erase_if(arrays, [](const auto* array) { return array->empty(); });
    int64_t kept = 0;
    int64_t link = 0;
    for (int32_t from = 0; from < graph.rows(); ++from) {
      for (; link < graph.offsets[from + 1]; ++link) {
        const int32_t to = graph.columns[link];
        if (touched_[from] && pairs_.contains(std::minmax(from, to))) continue;
        for (auto* array : arrays) (*array)[kept] = (*array)[link];
        graph.columns[kept++] = to;
      }
      graph.offsets[from + 1] = kept;
    }
    graph.columns.resize(kept);
    for (auto* array : arrays) array->resize(kept);
    return std::make_shared<Sparse>(std::move(graph));
  }

 private:
  using Pair = std::pair<int32_t, int32_t>;

  template <class Visit>
  void for_each_pair(const Histories& log, size_t window, Visit visit) const {
    for (int32_t user = 0; user < log.users(); ++user) {
      const auto items = log.of(user);
      for (size_t a = 0; a < items.size(); ++a) {
        for (size_t b = a + 1; touched_[items[a]] && b < items.size() && b <= a + window; ++b) {
          if (touched_[items[b]] && items[a] != items[b]) visit(std::minmax(items[a], items[b]));
        }
      }
    }
  }

  std::vector<bool> touched_;
  std::set<Pair> pairs_;
};

// `kept` has the earlier number of each user of `log`.
void keep_embeddings(Run& run, const Log& log, std::span<const int32_t> kept) {
  Model& model = run.model;
  if (!model.user_rows.empty()) {
    model.weights = inherited_weights(run, model.settings, log);
    auto& [width, values] = model.tables.at(Network::kUsers);
    std::vector<float> table;
    std::vector<int32_t> rows;
    const auto keep_row = [&](int64_t row) {
      table.insert(table.end(), &values[row * width], &values[row * width] + width);
    };
    for (const int32_t user : kept) {
      keep_row(user);
      rows.push_back(static_cast<int32_t>(model.lacks_embedding(user) ? kept.size() : rows.size()));
    }
    keep_row(model.users);  // the average user
    values = std::move(table);
    model.user_rows = std::move(rows);
  }
  model.users = log.histories.users();
}

// Returns the events that it erased. The items stay, since the weights are laid out by them.
int64_t erase_users(Run& run, const IdSet& users) {
  Log log{.item_ids = run.log.item_ids};
  Histories erased;
  std::vector<int32_t> kept;
  std::vector<Role> roles;
  for (int32_t user = 0; user < run.log.histories.users(); ++user) {
    const UserEvents events = events_of(run.log.histories, user);
    const bool goes = users.contains(run.log.user_ids[user]);
    add_user(goes ? erased : log.histories, events);
    if (goes) continue;
    kept.push_back(user);
    log.user_ids.push_back(run.log.user_ids[user]);
    std::copy_n(run.split.roles.begin() + events.first, events.size(), std::back_inserter(roles));
  }
  if (kept.empty())
    throw std::runtime_error("the run has no other user; delete its folder instead");

  Model& model = run.model;
  const OwnLinks links(erased, log.histories, model.items, model.settings.graph_window);
  model.prior = links.cut_from(*model.prior,
                               {&model.blend.newest, &model.blend.older, &model.blend.together});
  model.transitions = links.cut_from(*model.transitions, {});
  keep_embeddings(run, log, kept);
  run.log.user_ids = std::move(log.user_ids);
  run.log.histories = std::move(log.histories);
  run.split.roles = std::move(roles);
  if (model.counts && erased.size() > 0) {
    model.counts =
        std::make_shared<Counts>(count_events(run.as_earlier().learned_events(), model.items,
                                              model.protocol, model.settings, permitted_cores()));
  }
  run.events_erased += erased.size();
  return erased.size();
}

}  // namespace

void erase_traces(std::span<const std::string> users, Log& log, SplitRecord& split,
                  ReadOptions& asked) {
  erase_keys_of(users, split.absent_events);
  const IdSet ids(users.begin(), users.end());
  ForgottenUsers& forgotten = log.reading.filters.forgotten;
  for (const std::string& id : users) forgotten.add(id);
  asked.filters.forgotten = forgotten;
  for (Filters* filters : {&log.reading.filters, &asked.filters}) {
    filters->drop_users.clear();
    for (Where& where : filters->where) {
      if (ids.empty() || !selects_users(where, log)) continue;
      std::erase_if(where.values, [&](const std::string& value) { return ids.contains(value); });
    }
    std::erase_if(filters->where, [](const Where& where) { return where.values.empty(); });
  }
}

int64_t forget_users(const std::filesystem::path& folder, std::span<const std::string> users,
                     const Note& note) {
  if (users.empty()) throw UsageError("no user was given; name one or more");
  for (const std::string& id : users) {
    if (id.empty() || !is_printable(id))
      throw UsageError(fmt::format("{} is no user's id", excerpt(id)));
  }
  read_run_file(folder, layout::kIds);  // a writer would make the folder if it were missing
  const RunWriter writer(folder);
  Run run = load_run(folder);
  RunFiles reports = read_reports(folder, run);

  IdSet ids(users.begin(), users.end());
  const std::vector<int32_t> places = places_in(run.log.user_ids, users);
  for (size_t u = 0; u < users.size(); ++u) {
    if (places[u] != kAbsent || run.log.reading.filters.forgotten.contains(users[u])) continue;
    note(fmt::format("The run has no user {}. Later runs will leave out that id.",
                     excerpt(users[u])));
  }
  // Runs before format 4 hold the ids that --drop-user named.
  ids.insert(run.log.reading.filters.drop_users.begin(), run.log.reading.filters.drop_users.end());
  for (const std::string& id : run.log.user_ids) {
    if (is_one_of(ids, id, run.split.kind)) ids.insert(id);
  }

  const int64_t events = erase_users(run, ids);
  erase_traces(std::vector(ids.begin(), ids.end()), run.log, run.split, run.request.reading);
  if (const auto page = reports.find(layout::kReport); page != reports.end()) {
    for (const std::string& id : ids) report::erase_examples(page->second, id);
  }
  if (writer.holds_checkpoint()) {
    std::filesystem::remove(folder / layout::kCheckpoint);
    note("The folder's checkpoint may hold these users too, and was deleted.");
  }
  writer.save(run, std::move(reports));
  return events;
}

}  // namespace hyperclr
