#include "bench/compare/batches.h"

#include <algorithm>
#include <numeric>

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

void write_targets(ArrayFile& file, const Workload& workload, const Tokens& tokens,
                   const Step& step) {
  const int32_t width = workload.settings.loss_targets;
  Integers targets(tokens.count() * width);
  std::vector<float> weights(targets.size());
  std::vector<Random> draws(tokens.count());
  const LoadTargets load{{tokens.count()},
                         tokens.windows.data(),
                         tokens.window_of.data(),
                         tokens.positions.data(),
                         workload.training.items.data(),
                         &step,
                         static_cast<float>(workload.settings.loss_decay),
                         {targets.data(), width},
                         {weights.data(), width},
                         draws.data()};
  Integers hidden_tokens;
  Integers hidden_items;
  for (int32_t token = 0; token < tokens.count(); ++token) {
    load.element(token);
    if (!workload.settings.filter_seen) continue;
    for (int32_t input = tokens.first_of_window(token); input <= token; ++input) {
      if (std::count(load.targets[token], load.targets[token + 1], tokens.items[input])) continue;
      hidden_tokens.push_back(token);
      hidden_items.push_back(tokens.items[input]);
    }
  }
  std::ranges::replace(targets, -1, 0);  // a missing target weighs nothing
  file.add("targets", targets, width);
  file.add("target_weights", weights, width);
  file.add("hidden_tokens", hidden_tokens);
  file.add("hidden_items", hidden_items);
}

}  // namespace

void write_training_batch(ArrayFile file, const Workload& workload, std::span<const Window> windows,
                          const Step& step) {
  const Settings& settings = workload.settings;
  const Tokens tokens(workload.training, windows, step, static_cast<float>(settings.time_dropout));
  write_inputs(file, tokens, settings.max_len, settings.max_len);
  write_targets(file, workload, tokens, step);
  Integers users;
  for (const Window& window : windows) users.push_back(static_cast<int32_t>(window.user));
  file.add("users", users);
  file.add("window_of", tokens.window_of);
}

void write_ranking_batch(ArrayFile file, const Workload& workload,
                         std::span<const Window> windows) {
  const Tokens tokens(workload.log, windows, {}, 0);
  write_inputs(file, tokens, std::ranges::max(tokens.positions) + 1, workload.settings.max_len);
  file.add("last_tokens", tokens.last_tokens);

  // Places are in the batch's matrix of scores.
  const Integers& events = workload.log.items;
  Integers targets, seen_places, recent_items, recent_windows, link_rows, repeat_places;
  std::vector<float> lengths, prior_weights, link_weights, together, repeat_signals;
  const std::optional<float> moment = workload.moment;
  for (int32_t w = 0; w < std::ssize(windows); ++w) {
    const Window& window = windows[w];
    const LogitBlend::Recent history = recent_part(workload.log, window.first, window.end);
    targets.push_back(events[window.end]);
    lengths.insert(lengths.end(), {1, history.log_length()});
    for (int32_t age = 0; age < history.linked_ages(); ++age) {
      const auto decayed = [&](float decay) { return std::pow(decay, static_cast<float>(age)); };
      recent_items.push_back(history.item(age));
      recent_windows.push_back(w);
      prior_weights.push_back((1 - Ranker::kPriorDecay) * decayed(Ranker::kPriorDecay));
      link_rows.push_back(history.item(age) + (age == 0 ? 0 : workload.items));
      link_weights.push_back(decayed(LogitBlend::kAgeDecay));
      if (moment) together.push_back(history.is_with_newest(age, *moment) ? 1 : 0);
    }
    if (workload.settings.filter_seen) {
      for (int64_t event = window.first; event < window.end; ++event) {
        seen_places.push_back(w * workload.items + events[event]);
      }
      continue;
    }
    for (const auto& [item, signals] : repeats_of(history)) {
      repeat_places.push_back(w * workload.items + item);
      repeat_signals.insert(repeat_signals.end(), signals.begin(), signals.end());
    }
  }
  file.add("targets", targets, 1);
  file.add("lengths", lengths, 2);
  file.add("seen_places", seen_places);
  file.add("recent_items", recent_items);
  file.add("recent_windows", recent_windows);
  file.add("prior_weights", prior_weights);
  file.add("link_rows", link_rows);
  file.add("link_weights", link_weights, 1);
  file.add("together", together, 1);
  file.add("repeat_places", repeat_places);
  file.add("repeat_signals", repeat_signals, Repeat::kSignals);
}

}  // namespace hyperclr
