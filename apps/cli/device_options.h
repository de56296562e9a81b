// The options of every command that runs a model.
#pragma once

#include "apps/cli/choice.h"
#include "include/hyperclr/hardware.h"

namespace hyperclr {

inline void add_hardware_options(CLI::App& app, Hardware& hardware) {
  add_choice(
      app, "--device", hardware.device,
      {{"auto", DeviceKind::automatic}, {"cpu", DeviceKind::cpu}, {"cuda", DeviceKind::cuda}},
      "auto takes a GPU if one works");
  app.add_option("--threads", hardware.threads, "CPU threads; all permitted cores by default")
      ->check(CLI::Range(1, Hardware::kMostThreads));
}

}  // namespace hyperclr
