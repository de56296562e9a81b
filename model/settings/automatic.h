#pragma once

#include "model/settings/settings.h"

namespace hyperclr {

// What the automatic settings follow from. It describes training and validation events alone.
struct LogShape {
  int64_t events = 0;
  int64_t tokens = 0;        // events that have a next one
  int32_t items = 0;         // that have an event
  int64_t long_history = 0;  // nine users in ten have no more tokens
  int64_t valid_cases = 0;   // lists to rank
  int64_t valid_users = 0;
  double repeat_share = 0;  // of the targets, those that are already in their history
  bool by_moments = false;
  bool has_kinds = false;  // of event: types or quantities

  static bool are_rare(double repeats) { return repeats <= 0.01; }
};

// The edges that an item keeps in a graph. A large catalogue's keep fewer, for memory's sake.
inline int32_t usual_neighbours(int32_t items) { return items > 100'000 ? 128 : 256; }

// The last two describe the device.
Settings choose_settings(Settings settings, const LogShape& log,
                         Precision fastest = Precision::fp32, int32_t filling_rows = 0);

}  // namespace hyperclr
