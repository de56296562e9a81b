#pragma once

#include "model/settings/settings.h"

namespace hyperclr {

// What the automatic settings follow from. It describes training and validation events alone.
struct LogShape {
  int64_t events = 0;
  int64_t tokens = 0;        // events that have a next one
  int32_t items = 0;         // that have an event
  int64_t long_history = 0;  // nine users in ten have no more tokens
  int64_t valid_targets = 0;
  int64_t valid_users = 0;
  int64_t valid_repeats = 0;  // targets that are also in their history
};

// Chooses all but prior.weight, which needs a trained model. The last two describe the device.
Settings choose_settings(Settings settings, const LogShape& log,
                         Precision fastest = Precision::fp32, int32_t filling_rows = 0);

}  // namespace hyperclr
