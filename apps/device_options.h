// The options of every command that runs a model.
#pragma once

#include "apps/choice.h"
#include "model/device_choice.h"

namespace hyperclr {

struct DeviceOptions {
  DeviceKind kind = DeviceKind::automatic;
  int threads = 0;

  void add_to(CLI::App& app) {
    add_choice(
        app, "--device", kind,
        {{"auto", DeviceKind::automatic}, {"cpu", DeviceKind::cpu}, {"cuda", DeviceKind::cuda}},
        "auto takes a GPU if one works");
    app.add_option("--threads", threads, "CPU threads; all permitted cores by default")
        ->check(CLI::Range(1, 1024));
  }
};

}  // namespace hyperclr
