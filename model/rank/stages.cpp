#include "model/rank/stages.h"

#include <bit>

#include "include/hyperclr/errors.h"
#include "model/base/parallel.h"
#include "model/rank/top_k.h"

namespace hyperclr {
namespace {

constexpr int32_t kRuleLength = 100;
static_assert(kRuleLength <= Proposer::kMost);

float sigmoid_of(float odds) { return 1 / (1 + std::exp(-odds)); }

bool holds(std::span<const Recommendation> by_item, int32_t item) {
  return std::ranges::binary_search(by_item, item, {}, &Recommendation::item);
}

}  // namespace

Stages::Plan Stages::plan_for(const Model& model, const Histories& log,
                              std::span<const Case> cases) {
  Plan plan{.filter_seen = model.settings.filter_seen,
            .cases = static_cast<int32_t>(std::min<size_t>(cases.size(), INT32_MAX)),
            .timed = log.timed(),
            .with_kinds = has_kinds(log)};
  for (const Case targets : cases) {
    plan.most_targets = std::max(plan.most_targets, static_cast<int32_t>(targets.size()));
  }
  return plan;
}

Stages::Stages(Device& device, DeviceModel model, Plan plan, const Counts* counts)
    : device_(device),
      on_device_(std::move(model)),
      model_(on_device_.model),
      plan_(plan),
      counts_(model_.counts ? model_.counts.get() : counts),
      rule_(plan.purpose == Purpose::next ? model_of(model_.settings).rule : std::nullopt),
      listed_(std::min(std::max(plan.length, counts_ && !rule_ ? kFromNetwork : 0), model_.items)),
      limits_(Scorer::limits_for(device, model_, plan.cases)),
      room_{.timed = plan.timed,
            .windows = static_cast<size_t>(limits_.windows),
            .with_kinds = plan.with_kinds},
      most_wanted_(int64_t{limits_.windows} *
                   (Proposer::kMost + (plan.most_targets > 0 ? Rank::kNegatives : 0))),
      rows_(limits_.windows) {
  if (counts_ == nullptr) return;
  const Rankers& rankers = model_.rankers;
  const Ranker& ranker = plan.purpose == Purpose::next ? rankers.next : rankers.together;
  if (!plan.signals && !rule_ && ranker.is_trained()) {
    ranker_ = &ranker;
    device_ranker_.emplace(device, ranker, limits_.windows * kMostCandidates);
  }
  constexpr int32_t kFewestAThread = 4;
  const int threads = std::clamp(limits_.windows / kFewestAThread, 1, device.host_threads());
  for (int thread = 0; thread < threads; ++thread) {
    workers_.push_back({{*counts_, model_.protocol}, Proposer(*counts_), Describer(*counts_)});
  }
}

template <class Work>
void Stages::for_each_row(size_t rows, Work work) {
  const StopScope unbroken([] { return false; });  // a call is stopped between its batches
  share_out(static_cast<int64_t>(rows), std::max(static_cast<int>(workers_.size()), 1), work);
}

void Stages::run(const Call& call) {
  for (size_t first = 0, count = 0; first < call.cases.size(); first += count) {
    if (call.between_batches) call.between_batches();
    count = gather_inputs(call, first);
    const auto rows = std::span(rows_).first(count);
    for_each_row(counts_ != nullptr ? count : 0, [&](int thread, size_t r) {
      propose(call, first + r, workers_[thread], rows[r]);
    });
    score(call, first, rows);

    size_t candidates = 0;
    for (size_t r = 0; r < count; ++r) {
      choose_candidates(rows[r], plan_.most_targets > 0 ? call.cases[first + r].size() : 0);
      rows[r].first_signals = candidates;
      candidates += rule_ ? 0 : rows[r].shortlist.candidates.size();
    }
    signals_.resize(std::max(signals_.size(), candidates));
    standardized_.resize(ranker_ != nullptr ? signals_.size() * Signals::kCount : 0);
    const auto signals_of = [&](const Row& row) {
      return std::span(signals_).subspan(row.first_signals,
                                         rule_ ? 0 : row.shortlist.candidates.size());
    };
    for_each_row(candidates > 0 ? count : 0, [&](int thread, size_t r) {
      if (!rows[r].is_ranked) return;
      workers_[thread].describer.describe(rows[r].shortlist, plan_.purpose, signals_of(rows[r]));
      if (ranker_ == nullptr) return;
      for (size_t at = rows[r].first_signals; const Signals& row : signals_of(rows[r])) {
        ranker_->standardize(row, &standardized_[at++ * Signals::kCount]);
      }
    });
    std::span<const float> corrections;
    if (device_ranker_) {
      corrections =
          device_ranker_->corrections(std::span(standardized_).first(candidates * Signals::kCount));
    }

    for_each_row(plan_.signals ? 0 : count, [&](int /*thread*/, size_t r) {
      order(rows[r], corrections);
      make_list(rows[r], std::min(call.length, plan_.length));
      if (plan_.most_targets > 0) find_ranks(call.log, call.cases[first + r], rows[r]);
    });
    for (size_t r = 0; r < count; ++r) {
      const Row& row = rows[r];
      call.visit({first + r, call.cases[first + r], row.has_input, row.list, row.ranks,
                  row.shortlist.candidates, signals_of(row)});
    }
  }
}

// Takes as many cases as make one batch. The network gets only the items that it has learned.
size_t Stages::gather_inputs(const Call& call, size_t first) {
  const Histories& log = call.log;
  const int64_t max_len = model_.settings.max_len;
  // The seen filter and the blend of an earlier format read past the window.
  const int64_t longest = plan_.filter_seen    ? INT64_MAX
                          : on_device_.mixture ? std::max<int64_t>(max_len, LogitBlend::kMemory)
                                               : max_len;
  constexpr int64_t kManyEvents = 1 << 20;
  Events::for_each_column([](const char* /*name*/, auto& column) { column.clear(); }, inputs_);
  inputs_.offsets.resize(1);
  queries_.clear();
  int64_t tokens = 0;
  size_t count = 0;
  for (; count < rows_.size() && first + count < call.cases.size(); ++count) {
    const Query& query = call.cases[first + count].front();
    int64_t begin = query.end;
    int64_t length = 0;
    for (; on_device_.network && begin > log.offsets[query.user] && length < longest; --begin) {
      length += model_.has_learned(log.items[begin - 1]) ? 1 : 0;
    }
    tokens += std::min(length, max_len);
    if (tokens > limits_.tokens || inputs_.size() > kManyEvents) break;
    rows_[count].has_input = length > 0;
    rows_[count].is_ranked =
        counts_ != nullptr &&
        (model_.protocol.by_moments ? query.end > log.offsets[query.user] : length > 0);
    if (length == 0) continue;
    for (int64_t end = begin; begin < query.end; begin = end + 1) {
      for (end = begin; end < query.end && model_.has_learned(log.items[end]);) ++end;
      inputs_.append(log, begin, end - begin);
    }
    queries_.push_back(
        {.user = inputs_.users(), .end = inputs_.size(), .known_as = query.known_as});
    inputs_.end_user();
  }
  return count;
}

void Stages::propose(const Call& call, size_t number, Worker& worker, Row& row) const {
  row.proposals.clear();
  if (!row.is_ranked) return;
  const Query& query = call.cases[number].front();
  Shortlist& list = row.shortlist;
  worker.digester.digest(call.log, call.log.offsets[query.user], query.end, plan_.purpose,
                         list.digest);
  Proposer::IsAllowed is_allowed;
  if (call.allowed != nullptr || call.is_allowed) {
    is_allowed = [&, number](int32_t item) {
      if (item >= model_.items) return !call.is_allowed || call.is_allowed(number, item);
      return call.allowed == nullptr || call.allowed->contains(item);
    };
  }
  worker.proposer.begin(list.digest, plan_.purpose, plan_.filter_seen, std::move(is_allowed));
  if (list.digest.events == 0) {  // its known items lie too far back
    row.is_ranked = false;
    return;
  }
  if (rule_) return worker.proposer.follow(*rule_, kRuleLength, row.proposals);
  worker.proposer.propose(row.proposals, list.baskets);
  list.total_votes = worker.proposer.total_votes();
}

// Gives each row its best items, and the scores of its targets, negatives and proposals.
void Stages::score(const Call& call, size_t first, std::span<Row> rows) {
  wanted_.clear();
  for (size_t r = 0; r < rows.size(); ++r) {
    Row& row = rows[r];
    const Case targets = plan_.most_targets > 0 ? call.cases[first + r] : Case{};
    const size_t before = wanted_.items.size();
    for (const Query& target : targets) wanted_.items.push_back(call.log.items[target.target()]);
    row.negatives.resize(call.draw_negatives ? Rank::kNegatives : 0);
    if (call.draw_negatives) call.draw_negatives(targets.front().user, row.negatives);
    for (const auto* items : {&row.negatives, &row.proposals}) {
      wanted_.items.insert(wanted_.items.end(), items->begin(), items->end());
    }
    if (row.has_input) {
      wanted_.end_row(targets.size());
    } else {
      score_by_popularity(call, call.cases[first + r], std::span(wanted_.items).subspan(before),
                          row);
      wanted_.items.resize(before);
    }
  }
  if (queries_.empty()) return;

  if (!scorer_ || inputs_.items.size() > room_.events || std::ssize(wanted_.items) > most_wanted_) {
    room_.events = std::max(room_.events, std::bit_ceil(2 * inputs_.items.size() + limits_.tokens));
    most_wanted_ = std::max(most_wanted_, 2 * std::ssize(wanted_.items));
    scorer_.emplace(device_, on_device_, room_,
                    Scorer::Task{plan_.filter_seen, listed_, most_wanted_, plan_.signals});
  }
  scorer_->allow(call.allowed);
  scorer_->load(inputs_, queries_);
  const Scorer::Scores& scores = scorer_->run(wanted_);
  for (size_t q = 0; Row& row : rows) {
    if (!row.has_input) continue;
    const LookUpScores::Run run = wanted_.runs[q];
    row.found = std::span(scores.found).subspan(run.begin, run.end - run.begin);
    row.best = std::span(scores.best).subspan(q * listed_, listed_);
    row.shortlist.peak = scores.peaks[q++];
  }
}

void Stages::score_by_popularity(const Call& call, Case targets, std::span<const int32_t> wanted,
                                 Row& row) const {
  std::vector<float> scores = model_.popularity;
  const Query& query = targets.front();
  for (int64_t event = call.log.offsets[query.user]; plan_.filter_seen && event < query.end;
       ++event) {
    if (call.log.items[event] < model_.items) scores[call.log.items[event]] = kImpossible;
  }
  std::vector<Recommendation> best;
  select_best(scores, std::max(listed_, 1), best, call.allowed);
  row.popular.clear();
  for (const auto [item, share] : best) row.popular.push_back({item, share});
  row.found_popular.clear();
  for (const int32_t item : wanted) {
    const float own = item >= 0 && item < model_.items ? scores[item] : kImpossible;
    const bool ranked =
        own >= 0 && plan_.most_targets > 0 && row.found_popular.size() < targets.size();
    const auto rank = ranked ? std::ranges::count_if(scores, [&](float s) { return s >= own; }) : 0;
    row.found_popular.push_back({own, static_cast<int32_t>(rank)});
  }
  row.best = row.popular;
  row.found = row.found_popular;
  row.shortlist.peak = 0;
}

// In the order of their items. The first stage may have ruled out a proposal that it knows.
void Stages::choose_candidates(Row& row, size_t targets) const {
  std::vector<Recommendation>& candidates = row.shortlist.candidates;
  candidates.clear();
  if (!row.is_ranked) return;
  for (size_t at = targets + row.negatives.size(); const int32_t item : row.proposals) {
    const float chance = row.found[at++].score;
    if (item < model_.items && chance == kImpossible) continue;
    candidates.push_back({item, model_.has_learned(item) ? chance : 0});
  }
  constexpr size_t kPopular = 8;
  const size_t from_network =
      rule_ ? 0 : std::min(row.has_input ? size_t{kFromNetwork} : kPopular, row.best.size());
  for (const auto [item, chance] : row.best.first(from_network)) {
    if (item >= 0 && model_.has_learned(item)) candidates.push_back({item, chance});
  }
  std::ranges::sort(candidates, {}, &Recommendation::item);
  candidates.erase(std::ranges::unique(candidates, {}, &Recommendation::item).begin(),
                   candidates.end());
}

void Stages::order(Row& row, std::span<const float> corrections) const {
  row.ordered = row.shortlist.candidates;
  for (size_t at = row.first_signals; auto& [item, score] : row.ordered) {
    if (rule_) {
      const auto place = std::ranges::find(row.proposals, item) - row.proposals.begin();
      score = 1 / static_cast<float>(1 + place);
      continue;
    }
    const float odds = signals_[at].start + (corrections.empty() ? 0 : corrections[at]);
    if (!std::isfinite(odds)) throw NotFinite("a score is not finite");
    score = sigmoid_of(odds);
    ++at;
  }
  std::ranges::sort(row.ordered, {}, [](Recommendation r) { return std::pair(-r.score, r.item); });
}

// The items that follow the candidates are scaled down, if need be, so that the scores go on
// falling.
void Stages::make_list(Row& row, int32_t length) const {
  row.list.assign(row.ordered.begin(),
                  row.ordered.begin() + std::min<int64_t>(length, std::ssize(row.ordered)));
  const float bar = row.ordered.empty() ? INFINITY : row.ordered.back().score;
  std::optional<float> scale;
  for (const auto [item, chance] : row.best) {
    if (item < 0 || std::ssize(row.list) == length) break;
    if (holds(row.shortlist.candidates, item)) continue;
    if (!scale) scale = chance > bar / 2 ? bar / 2 / chance : 1;
    row.list.push_back({item, *scale * chance});
  }
}

void Stages::find_ranks(const Histories& log, Case targets, Row& row) const {
  const std::span<const Recommendation> candidates = row.shortlist.candidates;
  const auto score_of = [&](int32_t item) {
    return std::ranges::find(row.ordered, item, &Recommendation::item)->score;
  };
  row.ranks.assign(targets.size(), {});
  for (size_t t = 0; t < targets.size(); ++t) {
    const int32_t item = log.items[targets[t].target()];
    const auto [chance, first_rank] = row.found[t];
    const bool is_candidate = holds(candidates, item);
    if (is_candidate ? targets[t].cold && !model_.protocol.by_moments
                     : targets[t].cold || first_rank == 0) {
      continue;
    }
    const float own = is_candidate ? score_of(item) : 0;
    const auto is_above = [&](Recommendation other) { return other.score >= own; };
    const auto has_passed = [least = chance](Recommendation other) { return other.score < least; };
    Rank& rank = row.ranks[t];
    rank.full = static_cast<int32_t>(
        is_candidate ? std::ranges::count_if(row.ordered, is_above)
                     : first_rank + std::ranges::count_if(candidates, has_passed));
    rank.shortlist = 1;
    for (size_t at = targets.size(); const int32_t rival : row.negatives) {
      const float rival_chance = row.found[at++].score;
      rank.shortlist += holds(candidates, rival) ? !is_candidate || score_of(rival) >= own
                                                 : !is_candidate && rival_chance >= chance;
    }
  }
}

}  // namespace hyperclr
