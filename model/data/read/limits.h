// What a log may hold. Each limit is far above real use, and stops a wrong file early.
#pragma once

#include <cstddef>

namespace hyperclr {

constexpr size_t kMaxLineBytes = size_t{16} << 20;  // also for a CSV row that spans lines
constexpr size_t kMaxIdBytes = 4096;
constexpr size_t kMaxColumns = 16384;
constexpr int kMaxKeyDepth = 4;  // of a key that is a column
constexpr size_t kMaxEvents = 100'000'000'000;
// So that 32 bits number users and items, and count the events of one.
constexpr size_t kMaxIds = 1'000'000'000;
constexpr size_t kMaxEventsOfId = 2'000'000'000;

constexpr size_t kMaxEventTypes = 63;  // with the unknown one, they are the bits of a word
constexpr size_t kMaxTypeBytes = 100;

// The header, and the sample of rows that shows what each column holds, lie within these.
constexpr size_t kOpeningLines = 100;
constexpr size_t kOpeningBytes = size_t{1} << 20;

// Logs pack to between a third and a fiftieth. Decompression bombs reach a thousandth or less.
constexpr size_t kMaxExpansion = 500;
constexpr size_t kFreeExpansionBytes = size_t{64} << 20;

constexpr bool is_bomb(size_t packed_bytes, size_t unpacked_bytes,
                       size_t free_bytes = kFreeExpansionBytes) {
  return unpacked_bytes > free_bytes + kMaxExpansion * packed_bytes;
}

}  // namespace hyperclr
