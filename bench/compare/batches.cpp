#include "bench/compare/batches.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "kernels/ranking/ranking.h"
#include "kernels/time/time.h"
#include "model/rank/signals.h"

namespace hyperclr {
namespace {

using Integers = std::vector<int32_t>;

// The windows' events end to end, as the engine lays them out.
struct Tokens {
  Tokens(const Histories& log, std::span<const Window> batch, const Step& step, float hidden_times)
      : windows(batch) {
    for (int32_t w = 0; w < std::ssize(windows); ++w) {
      for (int32_t position = 0; position < windows[w].length(); ++position) {
        items.push_back(log.items[windows[w].begin + position]);
        positions.push_back(position);
        window_of.push_back(w);
      }
      last_tokens.push_back(count() - 1);
    }
    times.resize(count());
    waits.resize(count());
    const EncodeTimes encode{{count()},
                             windows.data(),
                             window_of.data(),
                             positions.data(),
                             log.times.empty() ? nullptr : log.times.data(),
                             &step,
                             hidden_times,
                             times.data(),
                             waits.data()};
    for (int32_t token = 0; token < count(); ++token) encode.element(token);
  }

  int32_t count() const { return static_cast<int32_t>(items.size()); }
  int32_t first_of_window(int32_t token) const { return token - positions[token]; }

  std::span<const Window> windows;
  Integers items, positions, window_of, last_tokens, waits;
  std::vector<int64_t> times;
};

// Each token with itself and with every earlier token of its window.
void write_pairs(ArrayFile& file, const Tokens& tokens) {
  Integers later;
  Integers earlier;
  for (int32_t token = 0; token < tokens.count(); ++token) {
    for (int32_t other = tokens.first_of_window(token); other <= token; ++other) {
      later.push_back(token);
      earlier.push_back(other);
    }
  }
  file.add("pair_later", later);
  file.add("pair_earlier", earlier);
}

// Attention wants a dense batch, so whole windows are packed into lines of `width` slots, longest
// first. The code of two slots is time bucket × max_len + distance, or one past those to mask them.
void write_lines(ArrayFile& file, const Tokens& tokens, int32_t width, int32_t max_len) {
  Integers order(tokens.windows.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {},
                    [&](int32_t w) { return std::pair(-tokens.windows[w].length(), w); });
  Integers used;
  Integers slot_of_token(tokens.count());
  for (const int32_t w : order) {
    const int32_t size = tokens.windows[w].length();
    auto line = std::ranges::find_if(used, [&](int32_t slots) { return slots + size <= width; });
    if (line == used.end()) line = used.insert(line, 0);
    const auto end = slot_of_token.begin() + tokens.last_tokens[w] + 1;
    std::iota(end - size, end, (line - used.begin()) * width + *line);
    *line += size;
  }

  Integers token_of_slot(used.size() * width);
  Integers codes(token_of_slot.size() * width, kTimeBuckets * max_len);
  const auto code = [&](int32_t slot, int32_t distance) -> int32_t& {
    return codes[slot * width + slot % width - distance];
  };
  // An empty slot attends to itself, which keeps its softmax finite.
  for (int32_t slot = 0; slot < std::ssize(token_of_slot); ++slot) code(slot, 0) = 0;
  for (int32_t token = 0; token < tokens.count(); ++token) {
    token_of_slot[slot_of_token[token]] = token;
    for (int32_t distance = 0; distance <= tokens.positions[token]; ++distance) {
      code(slot_of_token[token], distance) =
          time_bucket(tokens.times[token - distance], tokens.times[token]) * max_len + distance;
    }
  }
  file.add("slot_of_token", slot_of_token);
  file.add("token_of_slot", token_of_slot, width);
  file.add("bias_codes", codes);
}

void write_inputs(ArrayFile& file, const Tokens& tokens, int32_t line_width, int32_t max_len) {
  file.add("items", tokens.items);
  file.add("positions", tokens.positions);
  file.add("waits", tokens.waits);
  write_pairs(file, tokens);
  write_lines(file, tokens, line_width, max_len);
}

// Each token's next items; -1 where the history has ended.
struct NextItems {
  NextItems(const Workload& workload, const Tokens& tokens, const Step& step)
      : width(workload.settings.loss_targets),
        items(size_t{1} * tokens.count() * width),
        weights(items.size()) {
    std::vector<Random> draws(tokens.count());
    const LoadTargets load{{tokens.count()},
                           tokens.windows.data(),
                           tokens.window_of.data(),
                           tokens.positions.data(),
                           workload.training.items.data(),
                           &step,
                           static_cast<float>(workload.settings.loss_decay),
                           {items.data(), width},
                           {weights.data(), width},
                           draws.data()};
    for (int32_t token = 0; token < tokens.count(); ++token) load.element(token);
  }

  std::span<const int32_t> of(int32_t token) const {
    return std::span(items).subspan(size_t{1} * token * width, width);
  }

  int32_t width;
  Integers items;
  std::vector<float> weights;
};

// A step's candidates are its negatives, and then the batch's own items. Rows are among those.
void write_candidates(ArrayFile& file, const Tokens& tokens, const NextItems& targets,
                      int32_t negatives) {
  std::set<int32_t> distinct(tokens.items.begin(), tokens.items.end());
  distinct.insert(targets.items.begin(), targets.items.end());
  distinct.erase(-1);
  const Integers listed(distinct.begin(), distinct.end());
  const auto rows_of = [&](Integers items) {
    for (int32_t& item : items) {
      item =
          negatives + static_cast<int32_t>(std::ranges::lower_bound(listed, item) - listed.begin());
    }
    return items;
  };
  std::vector<float> counts;  // in the softmax's total
  for (int32_t token = 0; token < tokens.count(); ++token) {
    std::set<int32_t> counted{-1};
    for (const int32_t item : targets.of(token))
      counts.push_back(counted.insert(item).second ? 1 : 0);
  }
  file.add("listed", listed);
  file.add("input_rows", rows_of(tokens.items));
  file.add("target_rows", rows_of(targets.items), targets.width);
  file.add("target_weights", targets.weights, targets.width);
  file.add("target_counts", counts, targets.width);
}

// The items that are no negatives for a token, with the place that each has in the logits if drawn.
void write_hidden(ArrayFile& file, const Workload& workload, const Tokens& tokens,
                  const NextItems& targets, std::span<const int32_t> strata, int32_t negatives) {
  Integers hidden_items, hidden_strata, hidden_places;
  for (int32_t token = 0; token < tokens.count(); ++token) {
    std::set<int32_t> hidden(targets.of(token).begin(), targets.of(token).end());
    hidden.erase(-1);
    if (workload.settings.loss_hide_seen && workload.settings.filter_seen) {
      hidden.insert(&tokens.items[tokens.first_of_window(token)], &tokens.items[token] + 1);
    }
    for (const int32_t item : hidden) {
      hidden_items.push_back(item);
      hidden_strata.push_back(strata[item]);
      hidden_places.push_back(token * negatives + strata[item]);
    }
  }
  file.add("hidden_items", hidden_items);
  file.add("hidden_strata", hidden_strata);
  file.add("hidden_places", hidden_places);
}

}  // namespace

void write_training_batch(ArrayFile& file, const Workload& workload,
                          std::span<const Window> windows, const Step& step,
                          std::span<const int32_t> strata) {
  const Settings& settings = workload.settings;
  const Tokens tokens(workload.training, windows, step, static_cast<float>(settings.time_dropout));
  write_inputs(file, tokens, settings.max_len, settings.max_len);
  const NextItems targets(workload, tokens, step);
  const int32_t negatives = std::ranges::max(strata) + 1;
  write_candidates(file, tokens, targets, negatives);
  write_hidden(file, workload, tokens, targets, strata, negatives);
  file.add("window_of", tokens.window_of);
  file.add("last_tokens", tokens.last_tokens);
}

void write_ranking_batch(ArrayFile& file, const Workload& workload,
                         std::span<const Window> windows) {
  const Tokens tokens(workload.log, windows, {}, 0);
  write_inputs(file, tokens, std::ranges::max(tokens.positions) + 1, workload.settings.max_len);
  file.add("last_tokens", tokens.last_tokens);

  // Places are in the batch's matrix of scores.
  const Integers& events = workload.log.items;
  Integers targets, seen_places;
  for (int32_t w = 0; const Window& window : windows) {
    targets.push_back(events[window.end]);
    for (int64_t event = window.first; workload.settings.filter_seen && event < window.end;
         ++event) {
      seen_places.push_back(w * workload.items + events[event]);
    }
    ++w;
  }
  file.add("targets", targets, 1);
  file.add("seen_places", seen_places);
}

}  // namespace hyperclr
