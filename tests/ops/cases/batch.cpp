#include <algorithm>
#include <cstring>

#include "tests/ops/inputs.h"
#include "tests/ops/table.h"

namespace hyperclr::op_tests {
namespace {

// Three users, whose events start at 0, 2 and 9. The last has three windows, and its final two
// events are held out.
const std::vector<Window>& log_windows() {
  static const std::vector<Window> windows{
      {2, 9, 30, 67, 68}, {0, 0, 0, 1, 2}, {2, 9, 10, 30, 68}, {1, 2, 2, 7, 9}, {2, 9, 9, 10, 68}};
  return windows;
}
constexpr int kEvents = 70;

Integers lengths_of(const std::vector<Window>& windows) {
  Integers lengths(windows.size());
  for (int w = 0; w < count(windows); ++w) lengths[w] = windows[w].length();
  return lengths;
}

void expect_batch(Trial& t, Plan plan, const BatchCounts* counts, const std::vector<Window>& batch,
                  const Integers& log) {
  const Packed packed(t, lengths_of(batch));
  const int n = count(batch);
  const auto windows = t.blank<Window>(n);
  const auto users = t.blank<int>(n), last_tokens = t.blank<int>(n), offsets = t.blank<int>(n + 1);
  const auto window_of = t.blank<int>(packed.tokens), positions = t.blank<int>(packed.tokens);
  const auto items = t.blank<int>(packed.tokens);
  t.run(LoadWindows{{t.capacity(n), &counts->windows},
                    plan,
                    counts,
                    far(t.list(log)),
                    windows,
                    users,
                    last_tokens,
                    offsets,
                    window_of,
                    positions,
                    items});

  Lists inputs;
  Integers wanted_users, wanted_last;
  for (const Window& window : batch) {
    inputs.emplace_back(log.begin() + window.begin, log.begin() + window.end);
    wanted_users.push_back(static_cast<int32_t>(window.user));
    wanted_last.push_back(offsets_of(inputs).back() - 1);
  }
  for (int w = 0; const Window& copy : t.read<Window>(windows)) {
    const auto [user, first, begin, end, limit] = batch[w++];
    Trial::require(copy.user == user && copy.first == kFar + first && copy.begin == kFar + begin &&
                       copy.end == kFar + end && copy.limit == kFar + limit,
                   "the windows are copied");
  }
  t.expect(users, wanted_users);
  t.expect(last_tokens, wanted_last);
  t.expect(offsets, offsets_of(inputs));
  t.expect(window_of, packed.window_of);
  t.expect(positions, packed.positions);
  t.expect(items, flatten(inputs));
}

// `starts` holds each batch's first window, and then the number of windows.
void load_batches(Trial& t, const Integers& starts) {
  const std::vector<Window>& windows = log_windows();
  const Integers log = t.indices(kEvents, 1000);
  std::vector<int64_t> tokens_before{kFar};
  for (const int length : lengths_of(windows))
    tokens_before.push_back(tokens_before.back() + length);
  const Plan plan{upload_windows(t, windows), t.list(tokens_before), t.list(starts)};
  const auto counts = t.one(BatchCounts{});
  for (int batch = 0; batch + 1 < count(starts); ++batch) {
    const int first = starts[batch], last = starts[batch + 1];
    t.run(NextBatch{plan, counts});
    t.expect(counts, {batch + 1, first, last - first,
                      static_cast<int>(tokens_before[last] - tokens_before[first])});
    expect_batch(t, plan, counts, {windows.begin() + first, windows.begin() + last}, log);
  }
}

void load_targets(Trial& t, const int& slots) {
  constexpr float kDecay = 0.3F;
  const Packed packed(t, lengths_of(log_windows()));
  const int n = packed.tokens;
  const Integers log = t.indices(kEvents, 1000);
  const auto targets = t.blank<int>(n, slots);
  const Tensor weights = t.output(n, slots);
  const auto draws = t.blank<Random>(n);
  t.run(LoadTargets{packed.packing.tokens, upload_windows(t, log_windows()),
                    packed.packing.window_of, t.list(packed.positions), far(t.list(log)),
                    t.one(kStep), kDecay, targets, weights, draws});

  Integers wanted(n * slots, -1);
  Dense decayed(n, slots);
  std::vector<Random> streams(n);
  for (int token = 0; token < n; ++token) {
    const Window window = log_windows()[packed.window_of[token]];
    const int64_t event = window.begin + packed.positions[token];
    for (int k = 0; k < slots && event + 1 + k < window.limit; ++k) {
      wanted[token * slots + k] = log[event + 1 + k];
      decayed[token][k] = std::pow(kDecay, k);
    }
    streams[token] = kStep.draws(Draw::dropout).with(window.user).with(event - window.first);
  }
  const Dense totals = product(decayed, Dense(slots, slots, 1));
  t.expect(targets, wanted);
  t.expect(weights, decayed * map(totals, [](double total) { return 1 / total; }));
  t.expect(draws, t.read<int>(t.list(streams)));
}

// One user's moments are {0, 1}, {2}, {3, 4, 5, 6, 7} and {8}. Events 2 and 5 are no targets.
void moment_targets(Trial& t) {
  constexpr int kUsers = 200, kInputs = 8;
  const Integers gaps{3, 2, -1, 5, 4, -3, 2, 1, 1};
  std::vector<Window> windows(kUsers);
  for (int user = 0; user < kUsers; ++user) windows[user] = {user, 0, 0, kInputs, 9};
  const Packed packed(t, Integers(kUsers, kInputs));
  const auto load = [&](int slots, List<int> targets, const Tensor& weights) {
    t.run(LoadTargets{packed.packing.tokens, upload_windows(t, windows), packed.packing.window_of,
                      t.list(packed.positions), far(t.list(counting(9))), t.one(kStep), 0.5F,
                      targets, weights, t.blank<Random>(packed.tokens), far(t.list(gaps))});
    t.expect(weights, reference::tabulate(packed.tokens, slots, [&](int token, int k) {
               if (token % kInputs >= 3) return k == 0 ? 1. : 0.;
               return slots == 2 ? 0.5 : k < 4 ? 1. / 6 : k == 4 ? 1. / 3 : 0.;
             }));
  };
  const auto all = t.blank<int>(packed.tokens, 6);
  load(6, all, t.output(packed.tokens, 6));
  Lists wanted(packed.tokens, {8, -1, -1, -1, -1, -1});
  for (int token = 0; token < packed.tokens; ++token) {
    if (token % kInputs < 3) wanted[token] = {3, 4, 6, 7, 8, -1};
  }
  t.expect(all, flatten(wanted));

  const auto two = t.blank<int>(packed.tokens, 2);
  load(2, two, t.output(packed.tokens, 2));
  const Integers drawn = t.read<int>(two);
  for (const int item : {3, 4, 6, 7}) {  // 600 tokens each draw it with a chance of a half
    Trial::require(std::abs(std::ranges::count(drawn, item) - 300) < 50, "the draws are even");
  }
}

void kinds(Trial& t, const float& hidden_share) {
  const Packed packed(t, lengths_of(log_windows()));
  const int n = packed.tokens;
  std::vector<uint8_t> log(kEvents + 2);  // whole words
  for (int event = 0; event < kEvents; ++event) log[event] = static_cast<uint8_t>(255 - event);
  std::vector<uint32_t> words(log.size() / 4);
  std::memcpy(words.data(), log.data(), log.size());
  const auto found = t.blank<int>(n);
  t.run(EncodeTimes{packed.packing.tokens, upload_windows(t, log_windows()),
                    packed.packing.window_of, t.list(packed.positions), nullptr, t.one(kStep),
                    hidden_share, t.blank<int64_t>(n), t.blank<int>(n),
                    reinterpret_cast<const uint8_t*>(t.list(words).data) - kFar, found});
  Integers wanted(n);
  for (int token = 0; token < n && hidden_share == 0; ++token) {
    wanted[token] = log[log_windows()[packed.window_of[token]].begin + packed.positions[token]];
  }
  t.expect(found, wanted);
}

// Runs EncodeTimes, checks each window as hidden or not as a whole, and counts those with times.
int encode(Trial& t, const std::vector<Window>& windows, const std::vector<int64_t>& log,
           float hidden_share) {
  const Packed packed(t, lengths_of(windows));
  const int n = packed.tokens;
  const auto times = t.blank<int64_t>(n);
  const auto buckets = t.blank<int>(n);
  t.run(EncodeTimes{packed.packing.tokens, upload_windows(t, windows), packed.packing.window_of,
                    t.list(packed.positions), log.empty() ? nullptr : far(t.list(log)),
                    hidden_share > 0 ? t.one(kStep).data : nullptr, hidden_share, times, buckets});

  const auto found = t.read<int64_t>(times);
  std::vector<int64_t> wanted(n, kUnknownTime);
  Integers wanted_buckets(n);
  int with_times = 0;
  for (int token = 0; token < n; ++token) {
    const int position = packed.positions[token];
    if (log.empty() || found[token - position] == kUnknownTime) continue;
    wanted[token] = log[windows[packed.window_of[token]].begin + position];
    if (position == 0) {
      ++with_times;
    } else {
      wanted_buckets[token] =
          reference::time_bucket(if_known(wanted[token - 1]), if_known(wanted[token]));
    }
  }
  Trial::require(found == wanted, "each window has all its times or none");
  t.expect(buckets, wanted_buckets);
  return with_times;
}

void times_known(Trial& t) {
  t.expect({encode(t, log_windows(), rising_times(t, kEvents), 0)}, {count(log_windows())});
}

void times_absent(Trial& t) { encode(t, log_windows(), {}, 0); }

// Waits on both sides of every bucket's bound, then a tie, a step back and a missing time.
void times_on_bounds(Trial& t) {
  std::vector<int64_t> log{0};
  for (int k = 0; k < kTimeBuckets; ++k) {
    for (const int less : {1, 0}) log.push_back(log.back() + (int64_t{1'000'000} << k) - less);
  }
  log.insert(log.end(), {log.back(), 5, kUnknownTime, 9});
  t.expect({encode(t, {{0, 0, 0, count(log), count(log)}}, log, 0)}, {1});
}

void times_hidden(Trial& t) {
  constexpr int kWindows = 1200, kFourDeviations = 60;
  std::vector<Window> windows(kWindows);
  for (int w = 0; w < kWindows; ++w) windows[w] = {w / 3, w / 3 * 6, 2 * w, 2 * w + 2, 2 * w + 2};
  const int hidden = kWindows - encode(t, windows, rising_times(t, 2 * kWindows), 0.25F);
  Trial::require(std::abs(hidden - kWindows / 4) < kFourDeviations, "a quarter are hidden");
}

// Waits from a tie to centuries, then a window of one token, then one without times.
void intervals(Trial& t) {
  constexpr int kRising = 26, kDim = 24;
  const Packed packed(t, {kRising, 1, 3});
  const int n = packed.tokens;
  std::vector<int64_t> times(n, kUnknownTime);
  times[0] = times[1] = times[kRising] = 5;
  for (int i = 2; i < kRising; ++i) times[i] = times[i - 1] + (int64_t{1'000'000} << (i + 8));
  std::vector<reference::Time> known(n);
  for (int i = 0; i < n; ++i) known[i] = if_known(times[i]);

  const Rows rows = packed.packing.tokens;
  const Tensor table = t.input(kTimeBuckets, kDim), x = t.output(n, kDim), y = t.sink(n, kDim);
  const auto slots = t.blank<int>(n);
  const auto decays = t.blank<float>(n);
  t.run(EncodeIntervals{rows, t.list(packed.positions), t.list(times), slots, decays});
  t.run(Gather{rows, slots, table, {x}});
  t.run(ScaleRows{rows, decays, x, y});
  t.expect(y, reference::decayed_intervals(table, packed.positions, known));
}

}  // namespace

Cases batch_cases() {
  return {
      {"batch/one_batch", load_batches, {0, 5}},
      {"batch/three_batches", load_batches, {0, 1, 4, 5}},
      {"targets/next_one", load_targets, 1},
      {"targets/next_three", load_targets, 3},
      {"targets/of_moments", moment_targets},
      {"times/kinds", kinds, 0.F},
      {"times/hidden_kinds", kinds, 1.F},
      {"times/known", times_known},
      {"times/absent", times_absent},
      {"times/on_bucket_bounds", times_on_bounds},
      {"times/hidden", times_hidden},
      {"times/intervals", intervals},
  };
}

}  // namespace hyperclr::op_tests
