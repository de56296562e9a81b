#include "tests/ops/inputs.h"

namespace hyperclr::op_tests {

Integers counting(int size) {
  Integers numbers(size);
  for (int i = 0; i < size; ++i) numbers[i] = i;
  return numbers;
}

Integers flatten(const Lists& lists) {
  Integers entries;
  for (const Integers& list : lists) entries.insert(entries.end(), list.begin(), list.end());
  return entries;
}

Integers offsets_of(const Lists& lists) {
  Integers offsets{0};
  for (const Integers& list : lists) offsets.push_back(offsets.back() + count(list));
  return offsets;
}

Integers distinct_indices(Trial& t, int size, int bound) {
  Integers shuffled = counting(bound);
  for (int i = 0; i < size; ++i) std::swap(shuffled[i], shuffled[i + t.below(bound - i)]);
  shuffled.resize(size);
  return shuffled;
}

List<Window> upload_windows(Trial& t, const std::vector<Window>& windows) {
  std::vector<int64_t> fields;
  for (const auto& [user, first, begin, end, limit] : windows) {
    fields.insert(fields.end(), {user, kFar + first, kFar + begin, kFar + end, kFar + limit});
  }
  return {reinterpret_cast<Window*>(t.list(fields, 5).data), count(windows), 1};
}

Segments upload_lists(Trial& t, const Lists& lists, int64_t first_place) {
  const Integers entries = flatten(lists);
  std::vector<int64_t> offsets;
  for (const int offset : offsets_of(lists)) offsets.push_back(first_place + offset);
  return {{count(lists)}, t.list(offsets), t.list(entries).data - first_place, count(entries)};
}

ItemGraph upload_graph(Trial& t, const Lists& neighbours, const Dense& values) {
  std::vector<float> kept;
  for (int item = 0; item < count(neighbours); ++item) {
    for (const int other : neighbours[item])
      kept.push_back(static_cast<float>(values[item][other]));
  }
  const Segments rows = upload_lists(t, neighbours);
  return {count(neighbours), rows.offsets, rows.entries, far(t.list(kept))};
}

Packed::Packed(Trial& t, const Integers& lengths) {
  Lists windows;
  for (const int length : lengths) {
    window_of.insert(window_of.end(), length, count(windows));
    windows.push_back(counting(length));
  }
  positions = flatten(windows);
  tokens = count(positions);
  packing = {t.rows(tokens), t.rows(count(windows)), t.list(offsets_of(windows)),
             t.list(window_of)};
}

std::vector<int64_t> rising_times(Trial& t, int size) {
  std::vector<int64_t> times(size);
  int64_t now = -5'000'000;
  for (int64_t& time : times) time = now += t.below(4) == 0 ? 0 : int64_t{1} << t.below(54);
  return times;
}

reference::Time if_known(int64_t time) {
  return time == kUnknownTime ? std::nullopt : reference::Time(time);
}

std::vector<Random> row_streams(int rows) {
  std::vector<Random> streams(rows);
  for (int r = 0; r < rows; ++r) streams[r] = kStep.draws(Draw::dropout).with(r);
  return streams;
}

Dense dropout_mask(int rows, int width, uint32_t site, float rate, int first) {
  const std::vector<Random> streams = row_streams(rows);
  return reference::tabulate(rows, width, [&](int r, int c) {
    return streams[r].with(site).uniform(first + c) < rate ? 0 : 1 / (1. - rate);
  });
}

}  // namespace hyperclr::op_tests
